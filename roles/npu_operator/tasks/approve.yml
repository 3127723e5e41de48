---
- name: Approve the InstallPlan
  ansible.builtin.import_tasks: objects.yml
  vars:
    __npu_operator_step: approve

- name: Wait for the CSV to succeed
  npuops.provision.npu_cluster:
    until: operator
  register: __npu_operator

- name: Approve the next version on the way
  ansible.builtin.include_tasks: approve.yml
  when: "'approve' in __npu_operator.steps"
