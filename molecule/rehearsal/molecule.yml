---
# What passes preflight can finish: admission, taints, images and somebody else's device plugin.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910 --platform plain
