---
- name: Apply the monitoring objects, and remove those that are no longer needed
  kubernetes.core.k8s:
    definition: "{{ __npu_flow_step.arguments[item] }}"
    state: "{{ 'present' if item == 'write' else 'absent' }}"
    # One request for each, so two job slices cannot collide.
    apply: "{{ item == 'write' }}"
    server_side_apply:
      field_manager: npuops.provision
      force_conflicts: true
    kubeconfig: "{{ __npu_flow_step.arguments.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_flow_step.arguments.context | default(omit, true) }}"
  loop: [write, remove]
  when: __npu_flow_step.arguments[item] | length > 0
