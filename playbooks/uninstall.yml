---
- name: Uninstall the fleet
  ansible.builtin.import_playbook: flow/run.yml
  vars:
    __npu_plan_entry: npu_uninstall
