---
# Flavors with real pods and quotas, and each reason for a pod not to start.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910,duo --platform plain
