---
# The simulator's contract tests, against a real API server and kubelet.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu --platform plain
