---
# A real Prometheus scrapes both vendors' exporters, and a real browser reads the report.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910,duo,mlu370 --platform plain
