---
# The cluster-side components. npu_<key>_enabled switches one; the driver follows npu_driver_owner.
#   section      its name in the NPUClusterPolicy, the NPUOperatorCtl and openFuyao's values
#   mindcluster  its key in Huawei's chart; absent where the chart lacks it
#   image        a pattern for the last part of its image's name; it identifies a workload, whoever installed it
#   workload     a pattern for the name of its DaemonSet or Deployment, where an operator or one of the charts made it
#   daemon_set   the operator's name for it, and its namespace under openFuyao if that is not the operator's own
#   per_node     it runs on the nodes with cards, and keeps their devices open
driver:
  title: Driver
  section: driver
  image: npu-driver-installer|ascend-driver
  workload: ^npu-driver(-|$)
  daemon_set: npu-driver
device_plugin:
  title: Ascend Device Plugin
  section: devicePlugin
  mindcluster: ascend-device-plugin
  image: ascend-k8sdeviceplugin|ascend-device-plugin
  workload: ascend-device-plugin
  daemon_set: ascend-device-plugin
  namespace: kube-system
  per_node: true
  log_folder: devicePlugin
runtime:
  title: Ascend Docker Runtime
  section: ociRuntime
  image: npu-container-toolkit
  workload: ^ascend-runtime-containerd
  daemon_set: ascend-runtime-containerd
exporter:
  title: NPU Exporter
  section: exporter
  mindcluster: npu-exporter
  image: npu-exporter
  workload: npu-exporter
  daemon_set: npu-exporter
  namespace: npu-exporter
  per_node: true
  log_folder: npu-exporter
ascend_operator:
  title: Ascend Operator
  section: trainer
  mindcluster: ascend-operator
  image: ascend-operator
  workload: ^ascend-operator
noded:
  title: NodeD
  section: nodeD
  mindcluster: noded
  image: noded
  workload: ^noded$
  daemon_set: noded
  namespace: mindx-dl
  per_node: true
  log_folder: noded
clusterd:
  title: ClusterD
  section: clusterd
  mindcluster: clusterd
  image: clusterd
  workload: ^clusterd$
resilience_controller:
  title: Resilience Controller
  section: rscontroller
  image: resilience-controller
  workload: ^resilience-controller
mindio_tft:
  title: MindIO TFT
  section: mindiotft
  image: npu-node-provision
  workload: ^mindio-tft
  wheel: mindio_ttp
mindio_acp:
  title: MindIO ACP
  section: mindioacp
  image: npu-node-provision
  workload: ^mindio-acp
  wheel: mindio_acp
volcano:
  title: Volcano
  section: vcscheduler
  companion_section: vccontroller
  mindcluster: ascend-for-volcano
  image: vc-scheduler|vc-controller-manager|volcano-(scheduler|controllers)
  workload: volcano-(scheduler|controllers)
