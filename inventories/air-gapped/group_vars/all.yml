---
# Any Kubernetes, with no route to the vendors.
npu_operator_delivery: helm
# The folder that download.yml built.
npu_bundle: npuops-bundle
# Optional: mirror.yml serves the packages from this host.
npu_mirror_host: npu-1
npu_image_registry: registry.example.com
# A secret in the namespace `default`.
npu_image_pull_secrets: [registry-login]
