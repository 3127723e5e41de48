---
- name: Copy each image that the registry lacks
  npuops.provision.npu_images:
