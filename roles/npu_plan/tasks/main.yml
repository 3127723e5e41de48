---
- name: Make the plan
  ansible.builtin.import_tasks: plan.yml

- name: Stop a host that is blocked
  npuops.provision.npu_status:
    require: preflight
