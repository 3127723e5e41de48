---
- name: Observe the node
  npuops.provision.npu_observe:
    entry: "{{ __npu_plan_entry | default('npu_plan') }}"

- name: Read the cluster, and plan # noqa: run-once[task]
  npuops.provision.npu_plan_fleet:
    entry: "{{ __npu_plan_entry | default('npu_plan') }}"
  run_once: true
  register: npu_plan_fleet

- name: Stop if the tags leave nothing to do
  ansible.builtin.meta: end_play
  when: npu_plan_fleet.idle | default(false)

- name: Check the packages that the plan rests on
  ansible.builtin.include_tasks: preflight.yml
  when: npu_plan_fleet.questions | length > 0

- name: Show the node's plan
  npuops.provision.npu_status:
    announce: true
  register: npu_plan_node
