---
- name: Maintain the node
  ansible.builtin.include_role:
    name: npuops.provision.npu_maintenance
    tasks_from: apply
  when:
    - not ansible_check_mode
    - "'maintenance' in npu_plan_node.steps or 'forget' in npu_plan_node.steps"

- name: Verify a node that needs no maintenance
  ansible.builtin.include_role:
    name: npuops.provision.npu_verify
    tasks_from: apply
  when:
    - not ansible_check_mode
    - "'verify' in npu_plan_node.steps and 'maintenance' not in npu_plan_node.steps"
