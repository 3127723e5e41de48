---
npu_operator_delivery: none
# The vendor's files, under their own names, in ./packages.
npu_packages_source: controller
npu_hold_kernel: true
