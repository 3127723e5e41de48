---
# Alauda's guide from end to end, with every default.
provisioner:
  env:
    LAB_OPTIONS: --nodes a910,duo,cpu
