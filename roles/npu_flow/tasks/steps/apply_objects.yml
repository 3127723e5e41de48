---
- name: Apply the objects
  kubernetes.core.k8s:
    definition: "{{ __npu_flow_step.arguments.definitions }}"
    kubeconfig: "{{ __npu_flow_step.arguments.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_flow_step.arguments.context | default(omit, true) }}"
