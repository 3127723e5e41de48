---
# On ACP the vendor's own rule draws the operator's pods to every card.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,a910,a910-2,duo
