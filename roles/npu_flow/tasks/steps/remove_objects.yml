---
- name: Remove the objects
  kubernetes.core.k8s:
    definition: "{{ __npu_flow_step.arguments.definitions }}"
    state: absent
    # A form must be gone before the operator that clears up after it.
    wait: true
    kubeconfig: "{{ __npu_flow_step.arguments.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_flow_step.arguments.context | default(omit, true) }}"
