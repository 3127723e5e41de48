---
ascend-operator-crds:
  enabled: true
ascend-for-volcano-crds:
  enabled: true
  volcanoVersion: v1.9.0
infer-operator-crds:
  enabled: true
