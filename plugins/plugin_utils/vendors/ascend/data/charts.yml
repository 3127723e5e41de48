---
# Default images of the vendors' charts, by value key, so that a private registry can replace their host.
openfuyao:
  images.operator: cr.openfuyao.cn/openfuyao/npu-operator
  images.driver: cr.openfuyao.cn/openfuyao/npu-driver-installer
  images.ociRuntime: cr.openfuyao.cn/openfuyao/npu-container-toolkit
  images.exporter: cr.openfuyao.cn/openfuyao/npu-exporter
  images.mindiotft: cr.openfuyao.cn/openfuyao/npu-node-provision
  images.mindioacp: cr.openfuyao.cn/openfuyao/npu-node-provision
  images.devicePlugin: hub.oepkgs.net/openfuyao/ascendhub/ascend-k8sdeviceplugin
  images.trainer: hub.oepkgs.net/openfuyao/ascendhub/ascend-operator
  images.nodeD: hub.oepkgs.net/openfuyao/ascendhub/noded
  images.clusterd: hub.oepkgs.net/openfuyao/ascendhub/clusterd
  images.rscontroller: hub.oepkgs.net/openfuyao/ascendhub/resilience-controller
  images.vccontroller: hub.oepkgs.net/openfuyao/ascendhub/vc-controller-manager
  images.vcscheduler: hub.oepkgs.net/openfuyao/ascendhub/vc-scheduler
  npu-feature-discovery.images.core: cr.openfuyao.cn/openfuyao/npu-feature-discovery
mindcluster:
  ascend-device-plugin.image: swr.cn-south-1.myhuaweicloud.com/ascendhub/ascend-k8sdeviceplugin
  npu-exporter.image: swr.cn-south-1.myhuaweicloud.com/ascendhub/npu-exporter
  noded.image: swr.cn-south-1.myhuaweicloud.com/ascendhub/noded
  clusterd.image: swr.cn-south-1.myhuaweicloud.com/ascendhub/clusterd
  ascend-operator.image: swr.cn-south-1.myhuaweicloud.com/ascendhub/ascend-operator
  ascend-for-volcano.scheduler.image: swr.cn-south-1.myhuaweicloud.com/ascendhub/vc-scheduler
  ascend-for-volcano.controller.image: swr.cn-south-1.myhuaweicloud.com/ascendhub/vc-controller-manager
nfd:
  image: registry.k8s.io/nfd/node-feature-discovery
# MindCluster's `args` replace a whole command line. Each of these differs from the chart's in one flag.
exporter_on_containerd: >-
  umask 027;npu-exporter -port=8082 -ip=0.0.0.0 -logFile=/var/log/mindx-dl/npu-exporter/npu-exporter.log
  -logLevel=0 -containerMode=containerd --enable-healthz=true --healthz-address=11256
ascend_operator_without_volcano: >-
  ascend-operator --kubeApiQps=800 --kubeApiBurst=800 --enableGangScheduling=false
  --logFile=/var/log/mindx-dl/ascend-operator/ascend-operator.log --logLevel=0
  --enable-healthz=true --healthz-address=11252
# What Baidu CCE's guide expects to run.
managed:
  - {namespace: volcano-system, name: volcano-controllers}
  - {namespace: volcano-system, name: volcano-scheduler}
  - {namespace: volcano-system, name: volcano-node-controllers}
  - {namespace: kube-system, name: ascend-device-plugin-daemonset}
  - {namespace: kube-system, name: npu-exporter}
  - {namespace: mindx-dl, name: ascend-operator-manager}
# By URL, from the index of NFD's own Helm repository.
sha256:
  https://github.com/kubernetes-sigs/node-feature-discovery/releases/download/v0.17.4/node-feature-discovery-chart-0.17.4.tgz: >-
    5ed8736e1760a3e81890eb2d363164eb5e4950244de5e6e67d577d7c1e28a40f
