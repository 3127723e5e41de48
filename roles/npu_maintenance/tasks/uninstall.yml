---
- name: Uninstall from the node
  ansible.builtin.import_role:
    name: npuops.provision.npu_uninstall
    tasks_from: apply
