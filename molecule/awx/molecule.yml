---
# The templates that awx.yml makes, run through ansible-runner as AWX runs them; and inventories as users have them.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910,duo --platform plain
