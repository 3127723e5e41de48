---
- name: Maintain the node, or only verify it
  ansible.builtin.include_role:
    name: npuops.provision.{{ 'npu_maintenance' if npu_plan_node.steps | list | intersect(['maintenance', 'forget']) else 'npu_verify' }}
    tasks_from: apply
  when:
    - not ansible_check_mode
    - not __npu_plan_prepared.fleet_failed
    - npu_plan_node.steps | list | intersect(['maintenance', 'forget', 'verify']) | length > 0
