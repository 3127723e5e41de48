---
- name: Prepare the node
  ansible.builtin.include_tasks: prepare_node.yml
  when:
    - not ansible_check_mode
    - npu_plan_node.preparations | length > 0

- name: Prepare the cluster
  ansible.builtin.include_tasks: prepare_cluster.yml
  when:
    - not ansible_check_mode
    - npu_plan_fleet.touches_cluster
