---
# This checkout takes over a fleet from the records of an earlier commit.
provisioner:
  env:
    LAB_OPTIONS: --platform plain --nodes cpu,a910,a910-2
