---
# Each role alone, as a user's own playbook calls it.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910,a910-2 --platform plain
