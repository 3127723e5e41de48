---
- name: Subscribe
  ansible.builtin.import_tasks: objects.yml
  vars:
    __npu_operator_step: subscribe

- name: Wait for the InstallPlan
  npuops.provision.npu_cluster:
    until: install_plan
  register: __npu_operator

- name: Approve it
  ansible.builtin.import_tasks: objects.yml
  vars:
    __npu_operator_step: approve

- name: Wait for the CSV to succeed
  npuops.provision.npu_cluster:
    until: operator
  register: __npu_operator

- name: Fill in the deployment form
  ansible.builtin.import_tasks: objects.yml
  vars:
    __npu_operator_step: form
