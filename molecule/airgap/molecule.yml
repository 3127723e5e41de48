---
# A bundle is built behind a proxy, carried over, and provisions a site that has neither vendor nor repository.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910,duo,a910-2 --platform plain
