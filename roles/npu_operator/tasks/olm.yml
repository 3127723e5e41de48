---
- name: Subscribe
  ansible.builtin.import_tasks: objects.yml
  vars:
    __npu_operator_step: subscribe

- name: Wait for the InstallPlan
  npuops.provision.npu_cluster:
    until: install_plan
  register: __npu_operator

- name: Approve it, and wait for the CSV
  ansible.builtin.import_tasks: approve.yml

- name: Fill in the deployment form
  ansible.builtin.import_tasks: objects.yml
  vars:
    __npu_operator_step: form
