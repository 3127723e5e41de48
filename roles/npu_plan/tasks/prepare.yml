---
- name: Prepare the node
  ansible.builtin.include_tasks: prepare_node.yml
  when:
    - not ansible_check_mode
    - npu_plan_node.preparations | length > 0

- name: Prepare the cluster, through one host # noqa: run-once[task]
  ansible.builtin.include_tasks: prepare_cluster.yml
  run_once: true
  when:
    - not ansible_check_mode
    - npu_plan_fleet.touches_cluster

- name: Take note of how the cluster fared # noqa: run-once[task]
  npuops.provision.npu_status:
  run_once: true
  register: __npu_plan_prepared
