---
# An upgrade around running jobs.
provisioner:
  env:
    LAB_OPTIONS: --platform plain --nodes cpu,a910,a910-2,a910-3
