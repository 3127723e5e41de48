---
# A role that runs alone plans its own share of the work, and carries it out in the same way as site.yml.
- name: Make the plan
  ansible.builtin.import_tasks: plan.yml

- name: Prepare the nodes and the cluster
  ansible.builtin.import_tasks: prepare.yml

- name: Change and verify the node
  ansible.builtin.import_tasks: rounds.yml

- name: Finish the cluster, through one host
  ansible.builtin.include_tasks: finish_cluster.yml
  when: inventory_hostname == ansible_play_batch | first and npu_plan_fleet.has_cluster and not ansible_check_mode

- name: Fail a host that did not succeed
  npuops.provision.npu_status:
    require: success
