---
# A live fleet goes up, down, back and away, while a watcher counts what is out of service.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910,a910-2,a910-3,a910-4,duo
