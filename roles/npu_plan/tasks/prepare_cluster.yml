---
- name: Prepare the cluster
  block:
    - name: Label the Nodes
      ansible.builtin.import_role:
        name: npuops.provision.npu_labels
        tasks_from: apply

    - name: Install the cluster's side
      ansible.builtin.include_role:
        name: npuops.provision.npu_operator
        tasks_from: apply
      when: npu_plan_fleet.steps | difference(['labels', 'monitoring']) | length > 0

    - name: Let the vendors' pods onto the nodes that are ready
      npuops.provision.npu_labels:
        gates: true
  rescue:
    - name: Record the cluster's failure
      npuops.provision.npu_status:
        rescued: fleet
