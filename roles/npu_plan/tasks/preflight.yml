---
- name: Look at the packages
  npuops.provision.npu_preflight:
  when: inventory_hostname in npu_plan_fleet.questions

- name: Plan with the answers # noqa: run-once[task]
  npuops.provision.npu_plan_fleet:
    entry: "{{ __npu_plan_entry | default('npu_plan') }}"
    again: true
  run_once: true
  register: npu_plan_fleet

# An answer can move the driver from the operator to the host, which needs other packages.
- name: Check the packages that the new plan rests on
  ansible.builtin.include_tasks: preflight.yml
  when: npu_plan_fleet.questions | length > 0
