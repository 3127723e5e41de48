---
- name: Record that the releases are ours
  kubernetes.core.k8s:
    definition: "{{ __npu_flow_step.arguments.record }}"
    kubeconfig: "{{ __npu_flow_step.arguments.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_flow_step.arguments.context | default(omit, true) }}"

- name: Install the releases
  kubernetes.core.helm:
    name: "{{ item.name }}"
    release_namespace: "{{ item.namespace }}"
    create_namespace: true
    chart_ref: "{{ item.chart }}"
    release_values: "{{ item['values'] }}"
    kubeconfig: "{{ __npu_flow_step.arguments.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_flow_step.arguments.context | default(omit, true) }}"
  loop: "{{ __npu_flow_step.arguments.releases }}"
  loop_control:
    label: "{{ item.name }}"
  # Helm 4 can look for a chart's new kinds before the API server serves them.
  register: __npu_flow_release
  until: "'ensure CRDs are installed first' not in __npu_flow_release.msg | default('')"
  retries: 3
  delay: 1
