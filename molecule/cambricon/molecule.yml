---
# Cambricon cards in all four modes, alone and beside Ascend cards.
provisioner:
  env:
    LAB_OPTIONS: --nodes cpu,mlu370,mlu590 --platform plain
