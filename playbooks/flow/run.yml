---
# Ansible forks for each host's task, even one that it then skips. So a host with nothing to do leaves each play early.
# Each host that has left makes Ansible's later steps slower, so where all would leave, the play ends instead.
- name: Plan and prepare
  hosts: "{{ npu_hosts | default('all', true) }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  # Every task runs, and the planner leaves out what the tags do.
  tags: [always]
  vars:
    __npu_plan_in_playbook: true
  tasks:
    - name: Choose the hosts
      ansible.builtin.import_tasks: scope.yml

    - name: Draft the plan
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: draft

    - name: Prepare the cluster, if no host has anything to do # noqa: run-once[task]
      ansible.builtin.include_role:
        name: npuops.provision.npu_plan
        tasks_from: prepare_cluster
      run_once: true
      when: npu_plan_fleet.busy | length == 0 and npu_plan_fleet.touches_cluster | default(false) and not ansible_check_mode

    - name: Stop if no host has anything to do
      ansible.builtin.meta: end_play
      when: npu_plan_fleet.busy | length == 0

    - name: Leave out the hosts that have nothing to do
      ansible.builtin.meta: end_host
      when: inventory_hostname not in npu_plan_fleet.busy

    - name: Settle the plan
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: settle

    - name: Stop at the plan in check mode
      ansible.builtin.meta: end_play
      when: ansible_check_mode

    - name: Prepare
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: prepare

    - name: Offer these tags
      ansible.builtin.meta: noop
      tags: [prereqs, packages, driver, runtime, mindio, labels, operator, monitoring, verify]

    - name: Stop unless an earlier run left nodes in maintenance
      ansible.builtin.meta: end_play
      when: not npu_plan_fleet.resumes

    # They hold slots, and the hosts that wait for those could otherwise take every fork first.
    - name: Finish those nodes
      ansible.builtin.include_role:
        name: npuops.provision.npu_plan
        tasks_from: resume
      when: npu_plan_node.steps.maintenance.resuming | default(false)

- name: Change and verify each node
  hosts: "{{ npu_hosts | default('all', true) }}"
  gather_facts: false
  become: true
  # A host keeps its fork until it is done, so one that holds a slot never waits for those that want it.
  strategy: ansible.builtin.host_pinned
  tags: [always]
  tasks:
    - name: Stop if no host has steps
      ansible.builtin.meta: end_play
      when: ansible_check_mode or npu_plan_fleet.busy | default(none) == []

    - name: Leave out the hosts that have no steps
      ansible.builtin.meta: end_host
      when: inventory_hostname not in npu_plan_fleet.busy | default([])

    - name: Change and verify
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: change

- name: Conclude
  hosts: "{{ npu_hosts | default('all', true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: [always]
  tasks:
    - name: Leave out the hosts that have no plan
      ansible.builtin.meta: end_host
      when: npu_plan_fleet.steps is not defined

    - name: Conclude
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: conclude
