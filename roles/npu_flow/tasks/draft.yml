---
- name: Check the controller # noqa: run-once[task]
  npuops.provision.npu_controller:
  run_once: true

- name: Observe the node
  npuops.provision.npu_observe:
    goal: "{{ __npu_flow_goal | default('provision') }}"
    tags: "{{ __npu_flow_tags | default(omit) }}"
    vendor: "{{ __npu_flow_vendor | default(omit) }}"

- name: Read the cluster, and plan # noqa: run-once[task]
  npuops.provision.npu_plan:
    goal: "{{ __npu_flow_goal | default('provision') }}"
    tags: "{{ __npu_flow_tags | default(omit) }}"
    vendor: "{{ __npu_flow_vendor | default(omit) }}"
  run_once: true
  register: __npu_flow_plan
