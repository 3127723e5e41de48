---
- name: Get the node's plan as it stands
  npuops.provision.npu_status:
  register: npu_plan_node
