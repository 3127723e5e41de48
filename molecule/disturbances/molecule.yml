---
# The cluster changes during a run, or a fault occurs that is not the release's.
provisioner:
  env:
    LAB_OPTIONS: --platform plain --nodes cpu,a910,a910-2,duo
