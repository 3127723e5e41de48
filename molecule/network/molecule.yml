---
# RoCE addresses on three servers and a newcomer, with each fault of a fabric.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910,a910-2,a910-3 --platform plain
