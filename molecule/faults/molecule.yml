---
# What goes wrong is named, and fails alone.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,duo,duo-2,a910,a910-2,a910-3,a910-4,a910-5,a910-6,a910-7
