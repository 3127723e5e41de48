---
- name: Install Ascend Docker Runtime
  npuops.provision.npu_runtime_install:
    package: "{{ __npu_runtime_step.package }}"
    sha256: "{{ __npu_runtime_step.sha256 }}"
    version: "{{ __npu_runtime_step.version }}"
    accept_eula: "{{ __npu_runtime_step.accept_eula }}"
    work_dir: "{{ __npu_runtime_step.work_dir }}"
  vars:
    __npu_runtime_step: "{{ npu_plan_node.steps.runtime.package }}"
  when: npu_plan_node.steps.runtime.package | default({}) | length > 0

- name: Give the engine the handler ascend
  npuops.provision.npu_engine:
    kind: "{{ npu_plan_node.steps.runtime.engine }}"
  when: npu_plan_node.steps.runtime.configure | default(false)
