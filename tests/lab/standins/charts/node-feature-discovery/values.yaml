---
image:
  repository: registry.k8s.io/nfd/node-feature-discovery
  pullPolicy: IfNotPresent
imagePullSecrets: []
worker:
  nodeSelector: {}
  tolerations: []
