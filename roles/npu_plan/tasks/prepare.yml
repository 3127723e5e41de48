---
- name: Prepare the node
  ansible.builtin.include_tasks: prepare_node.yml
  when:
    - not ansible_check_mode
    - npu_plan_node.steps | intersect(__npu_plan_preparations) | length > 0
  vars:
    __npu_plan_preparations: [packages, os_packages, accounts, paths, apt_kernel_hold, rpm_kernel_hold, mindio]

- name: Prepare the cluster
  ansible.builtin.include_tasks: prepare_cluster.yml
  when:
    - not ansible_check_mode
    - npu_plan_fleet.touches_cluster
