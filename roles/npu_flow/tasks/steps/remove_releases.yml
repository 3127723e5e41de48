---
- name: Remove our releases
  kubernetes.core.helm:
    name: "{{ item.name }}"
    release_namespace: "{{ item.namespace }}"
    release_state: absent
    wait: true
    kubeconfig: "{{ __npu_flow_step.arguments.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_flow_step.arguments.context | default(omit, true) }}"
  loop: "{{ __npu_flow_step.arguments.releases }}"
  loop_control:
    label: "{{ item.name }}"
