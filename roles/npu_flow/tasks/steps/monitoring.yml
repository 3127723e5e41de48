---
- name: Apply the monitoring objects
  kubernetes.core.k8s:
    definition: "{{ __npu_flow_step.arguments.write }}"
    # One request for each, so two job slices cannot collide.
    apply: true
    server_side_apply:
      field_manager: npuops.provision
      force_conflicts: true
    kubeconfig: "{{ __npu_flow_step.arguments.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_flow_step.arguments.context | default(omit, true) }}"
