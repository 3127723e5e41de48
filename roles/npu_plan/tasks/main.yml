---
- name: Draft the plan
  ansible.builtin.import_role:
    name: npuops.provision.npu_flow
    tasks_from: draft

- name: Check the packages that the plan rests on
  ansible.builtin.include_role:
    name: npuops.provision.npu_flow
    tasks_from: preflight
  when: __npu_flow_plan.to_ask | length > 0

- name: Stop a host that is blocked
  npuops.provision.npu_node:
    do: require_plan
  register: npu_plan_node
