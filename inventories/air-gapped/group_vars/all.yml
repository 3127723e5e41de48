---
# Any Kubernetes, with no route to the vendors.
npu_operator_delivery: helm
npu_packages_source: https://mirror.example.com/ascend
npu_operator_chart: packages/npu-operator.tgz
npu_nfd_chart: packages/node-feature-discovery-chart-0.17.4.tgz
npu_image_registry: registry.example.com
# A secret in the namespace `default`.
npu_image_pull_secrets: [registry-login]
