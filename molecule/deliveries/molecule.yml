---
# Every way that the cluster's side ships. Each class starts a lab of its own.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,duo --platform plain
