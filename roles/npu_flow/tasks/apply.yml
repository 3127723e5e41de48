---
- name: Check the packages that the plan rests on
  ansible.builtin.include_tasks: preflight.yml
  when: __npu_flow_plan.to_ask | length > 0

- name: Prepare the node
  npuops.provision.npu_node:
    do: prepare

- name: Prepare the cluster, through one host # noqa: run-once[task]
  ansible.builtin.include_tasks: prepare_cluster.yml
  run_once: true
  when: __npu_flow_plan.touches_cluster

# They hold slots, and the hosts that wait for those could otherwise take every fork first.
- name: Finish the nodes that an earlier run left in maintenance
  npuops.provision.npu_node:
    do: change
  when: inventory_hostname in __npu_flow_plan.resuming

# A host keeps its fork until it is done, so one that holds a slot never waits for those that want it.
- name: Change and verify the node
  npuops.provision.npu_node:
    do: change
