---
- name: Check the controller # noqa: run-once[task]
  npuops.provision.npu_controller:
  run_once: true

- name: Observe the node
  npuops.provision.npu_observe:
    entry: "{{ __npu_plan_entry | default('npu_plan') }}"

- name: Read the cluster, and plan # noqa: run-once[task]
  npuops.provision.npu_plan_fleet:
    entry: "{{ __npu_plan_entry | default('npu_plan') }}"
  run_once: true
  register: npu_plan_fleet
