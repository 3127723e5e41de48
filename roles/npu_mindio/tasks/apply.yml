---
- name: Install the wheels
  npuops.provision.npu_step:
    name: mindio
  when: "'mindio' in npu_plan_node.steps"
