---
- name: See whether the node must reboot
  npuops.provision.npu_reboot:
  register: __npu_maintenance_reboot

- name: Reboot it
  ansible.builtin.include_tasks: restart.yml
  when: __npu_maintenance_reboot.by | length > 0
