---
- name: Install the driver and firmware
  npuops.provision.npu_installer:
  when: "'driver' in npu_plan_node.steps"
