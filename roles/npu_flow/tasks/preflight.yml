---
- name: Look at the packages
  npuops.provision.npu_node:
    do: preflight
  when: inventory_hostname in __npu_flow_plan.to_ask

- name: Plan with the answers # noqa: run-once[task]
  npuops.provision.npu_plan:
    goal: "{{ __npu_flow_goal | default('provision') }}"
    tags: "{{ __npu_flow_tags | default(omit) }}"
    vendor: "{{ __npu_flow_vendor | default(omit) }}"
    again: true
  run_once: true
  register: __npu_flow_plan

# An answer can move the driver from an operator to the host, which needs other packages.
- name: Check the packages that the new plan rests on
  ansible.builtin.include_tasks: preflight.yml
  when: __npu_flow_plan.to_ask | length > 0
