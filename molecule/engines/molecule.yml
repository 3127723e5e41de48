---
# Engines as sites really have them: containerd 2, two containerds, k3s's layout, and a later Docker.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,spray,a910,duo,dock,solo
