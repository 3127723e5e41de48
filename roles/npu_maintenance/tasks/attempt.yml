---
- name: Wait for a slot, cordon and drain
  npuops.provision.npu_slot:
    state: held
  register: __npu_maintenance_slot

- name: Take note of what is left to do
  ansible.builtin.import_role:
    name: npuops.provision.npu_plan
    tasks_from: refresh

- name: Change the node
  ansible.builtin.include_tasks: change.yml
  when: not __npu_maintenance_slot.later and __npu_plan_entry != 'npu_uninstall'

- name: Uninstall from the node
  ansible.builtin.include_role:
    name: npuops.provision.npu_uninstall
    tasks_from: apply
  when: not __npu_maintenance_slot.later and __npu_plan_entry == 'npu_uninstall'
