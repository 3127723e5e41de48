---
- name: Finish the cluster
  block:
    - name: Do the cluster's steps that follow the nodes'
      ansible.builtin.include_role:
        name: npuops.provision.npu_operator
        tasks_from: afterwards
      when: npu_plan_fleet.afterwards | length > 0

    - name: Wait for the cluster's components
      npuops.provision.npu_cluster:
        until: healthy
      when: __npu_plan_entry in ['site', 'npu_verify', 'npu_upgrade']

    - name: Set up monitoring
      ansible.builtin.include_role:
        name: npuops.provision.npu_monitoring
        tasks_from: apply
      when: npu_plan_fleet.monitors
  rescue:
    - name: Record the cluster's failure
      npuops.provision.npu_status:
        rescued: fleet
