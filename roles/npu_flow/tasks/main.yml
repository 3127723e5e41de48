---
# A public role plans its own share of the work, and carries it out in the same way as site.yml.
- name: Draft the plan
  ansible.builtin.import_tasks: draft.yml

- name: Carry it out
  ansible.builtin.import_tasks: apply.yml

- name: Finish the cluster, through one host
  ansible.builtin.include_tasks: finish_cluster.yml
  when: inventory_hostname == ansible_play_batch | first and __npu_flow_plan.finishes_cluster

- name: Fail a host that did not succeed
  npuops.provision.npu_node:
    do: require_success
