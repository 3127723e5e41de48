---
- name: Apply the objects of the step {{ __npu_operator_step }}
  kubernetes.core.k8s:
    definition: "{{ __npu_operator.steps[__npu_operator_step].definitions }}"
    state: "{{ __npu_operator.steps[__npu_operator_step].state | default('present') }}"
    # A form must be gone before the operator that clears up after it.
    wait: "{{ __npu_operator_step == 'remove_objects' }}"
    kubeconfig: "{{ __npu_operator_access.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_operator_access.context | default(omit, true) }}"
  vars:
    __npu_operator_access: "{{ __npu_operator['platform_access' if __npu_operator_step in ['nfd_plugin', 'remove_plugins'] else 'access'] }}"
  when: __npu_operator.steps[__npu_operator_step].definitions | default([]) | length > 0
