---
- name: Plan this role's work, and do it
  ansible.builtin.import_role:
    name: npuops.provision.npu_plan
    tasks_from: alone
  vars:
    __npu_plan_entry: npu_monitoring
