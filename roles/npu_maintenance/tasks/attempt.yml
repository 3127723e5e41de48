---
- name: Wait for a slot, cordon and drain # noqa: var-naming[no-role-prefix]
  npuops.provision.npu_slot:
    state: held
  register: npu_plan_node

- name: Change the node, or uninstall from it
  ansible.builtin.include_tasks:
    file: "{{ 'uninstall' if __npu_plan_entry == 'npu_uninstall' else npu_plan_node.procedure }}.yml"
  when: not npu_plan_node.later
