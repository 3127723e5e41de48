---
# We own the driver and the runtime, on hosts without Kubernetes.
provisioner:
  env:
    LAB_OPTIONS: --nodes a910,duo,vm910,dock --no-cluster
