---
- name: Set the cards' mode
  npuops.provision.npu_step:
    name: mlu_mode
  when: "'mlu_mode' in npu_plan_node.steps"
