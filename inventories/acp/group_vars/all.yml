---
# Alauda's guide, with its defaults.
npu_kubeconfig: ~/.kube/business-cluster
# ACP's version and its NFD plugin are in the global cluster.
npu_global_kubeconfig: ~/.kube/global
# Versions go in quotes.
npu_driver_version: "25.5.0"
