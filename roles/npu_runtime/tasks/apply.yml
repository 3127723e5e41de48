---
- name: Install Ascend Docker Runtime
  npuops.provision.npu_step:
    name: runtime
  when: npu_plan_node.steps.runtime.package | default({}) | length > 0

- name: Give the engine the handler ascend
  npuops.provision.npu_engine:
    kind: "{{ npu_plan_node.steps.runtime.engine }}"
  when: npu_plan_node.steps.runtime.configure | default(false)
