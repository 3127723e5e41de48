---
nfd:
  enabled: true
  nodefeaturerules: false
node-feature-discovery:
  image:
    repository: registry.k8s.io/nfd/node-feature-discovery
    tag: v0.16.4
    pullPolicy: Always
npu-feature-discovery:
  enabled: true
  images:
    core:
      repository: cr.openfuyao.cn/openfuyao/npu-feature-discovery
      tag: latest
      pullPolicy: Always

daemonSets:
  labels: {}
  tolerations: []

driver:
  enabled: true
  env:
    - name: HOST_DRIVER_SOURCE_PATH
      value: /tmp/driver_pkg
    - name: DRIVER_VERSION
      value: 25.3.RC1
devicePlugin:
  enabled: true
ociRuntime:
  enabled: true
exporter:
  enabled: true
trainer:
  enabled: true
nodeD:
  enabled: true
clusterd:
  enabled: true
rscontroller:
  enabled: true
vccontroller:
  enabled: true
vcscheduler:
  enabled: true
mindiotft:
  enabled: true
mindioacp:
  enabled: true
  version: 7.3.0

# The vendor documents pullPolicy for the operator only; its sample policy shows Always for the others.
images:
  operator:
    repository: cr.openfuyao.cn/openfuyao/npu-operator
    tag: latest
    pullPolicy: Always
  driver:
    repository: cr.openfuyao.cn/openfuyao/npu-driver-installer
    tag: latest
    pullPolicy: Always
  devicePlugin:
    repository: hub.oepkgs.net/openfuyao/ascendhub/ascend-k8sdeviceplugin
    tag: v7.3.0
    pullPolicy: Always
  ociRuntime:
    repository: cr.openfuyao.cn/openfuyao/npu-container-toolkit
    tag: latest
    pullPolicy: Always
  exporter:
    repository: cr.openfuyao.cn/openfuyao/npu-exporter
    tag: v7.3.0
    pullPolicy: Always
  trainer:
    repository: hub.oepkgs.net/openfuyao/ascendhub/ascend-operator
    tag: v7.3.0
    pullPolicy: Always
  nodeD:
    repository: hub.oepkgs.net/openfuyao/ascendhub/noded
    tag: v7.3.0
    pullPolicy: Always
  clusterd:
    repository: hub.oepkgs.net/openfuyao/ascendhub/clusterd
    tag: v7.3.0
    pullPolicy: Always
  rscontroller:
    repository: hub.oepkgs.net/openfuyao/ascendhub/resilience-controller
    tag: v7.1.RC1
    pullPolicy: Always
  vccontroller:
    repository: hub.oepkgs.net/openfuyao/ascendhub/vc-controller-manager
    tag: v1.9.0-v7.3.0
    pullPolicy: Always
  vcscheduler:
    repository: hub.oepkgs.net/openfuyao/ascendhub/vc-scheduler
    tag: v1.9.0-v7.3.0
    pullPolicy: Always
  mindiotft:
    repository: cr.openfuyao.cn/openfuyao/npu-node-provision
    tag: latest
    pullPolicy: Always
  mindioacp:
    repository: cr.openfuyao.cn/openfuyao/npu-node-provision
    tag: latest
    pullPolicy: Always
