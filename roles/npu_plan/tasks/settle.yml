---
- name: Check the packages that the plan rests on
  ansible.builtin.include_tasks: preflight.yml
  when: npu_plan_fleet.questions | length > 0

- name: Show the node's plan
  npuops.provision.npu_status:
    announce: true
  register: npu_plan_node
