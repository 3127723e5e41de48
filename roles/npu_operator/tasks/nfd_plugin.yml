---
- name: Wait until the platform offers the plugin
  npuops.provision.npu_cluster:
    until: nfd_offer
  register: __npu_operator

- name: Ask for the plugin
  ansible.builtin.import_tasks: objects.yml
  vars:
    __npu_operator_step: nfd_plugin
