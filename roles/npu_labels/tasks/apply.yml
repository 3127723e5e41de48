---
- name: Label masters, workers and NPU nodes
  npuops.provision.npu_labels:
