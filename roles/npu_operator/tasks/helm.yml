---
- name: Record that the releases are ours
  kubernetes.core.k8s:
    definition: "{{ __npu_operator.steps[__npu_operator_step].record }}"
    kubeconfig: "{{ __npu_operator.access.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_operator.access.context | default(omit, true) }}"

- name: Install the releases
  kubernetes.core.helm:
    name: "{{ item.name }}"
    release_namespace: "{{ item.namespace }}"
    create_namespace: true
    chart_ref: "{{ item.chart }}"
    release_values: "{{ item['values'] }}"
    kubeconfig: "{{ __npu_operator.access.kubeconfig | default(omit, true) }}"
    context: "{{ __npu_operator.access.context | default(omit, true) }}"
  loop: "{{ __npu_operator.steps[__npu_operator_step].releases }}"
  loop_control:
    label: "{{ item.name }}"
  # Helm 4 can look for a chart's new kinds before the API server serves them.
  register: __npu_operator_release
  until: "'ensure CRDs are installed first' not in __npu_operator_release.msg | default('')"
  retries: 3
  delay: 1
