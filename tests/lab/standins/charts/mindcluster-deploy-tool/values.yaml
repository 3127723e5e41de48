---
ascend-device-plugin:
  enabled: true
  volcanoType: true
  image:
    repository: swr.cn-south-1.myhuaweicloud.com/ascendhub/ascend-k8sdeviceplugin
    tag: v26.1.0
    pullPolicy: IfNotPresent
npu-exporter:
  enabled: true
  image:
    repository: swr.cn-south-1.myhuaweicloud.com/ascendhub/npu-exporter
    tag: v26.1.0
    pullPolicy: IfNotPresent
noded:
  enabled: true
  image:
    repository: swr.cn-south-1.myhuaweicloud.com/ascendhub/noded
    tag: v26.1.0
    pullPolicy: IfNotPresent
clusterd:
  enabled: true
  image:
    repository: swr.cn-south-1.myhuaweicloud.com/ascendhub/clusterd
    tag: v26.1.0
    pullPolicy: IfNotPresent
ascend-operator:
  enabled: true
  image:
    repository: swr.cn-south-1.myhuaweicloud.com/ascendhub/ascend-operator
    tag: v26.1.0
    pullPolicy: IfNotPresent
infer-operator:
  enabled: true
  image:
    repository: swr.cn-south-1.myhuaweicloud.com/ascendhub/infer-operator
    tag: v26.1.0
    pullPolicy: IfNotPresent
ascend-for-volcano:
  enabled: true
  volcanoVersion: v1.9.0
  scheduler:
    image:
      repository: swr.cn-south-1.myhuaweicloud.com/ascendhub/vc-scheduler
      tag: v1.9.0-v26.1.0
      pullPolicy: IfNotPresent
  controller:
    image:
      repository: swr.cn-south-1.myhuaweicloud.com/ascendhub/vc-controller-manager
      tag: v1.9.0-v26.1.0
      pullPolicy: IfNotPresent
