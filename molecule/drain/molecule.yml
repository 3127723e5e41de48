---
# A pod is judged by what it holds and who owns it.
provisioner:
  env:
    LAB_OPTIONS: --platform plain --nodes cpu,a910,a910-2,a910-3
