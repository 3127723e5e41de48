---
- name: Plan and prepare
  hosts: "{{ npu_hosts | default('all', true) }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  # Every task runs, and the planner leaves out what the tags do.
  tags: [always]
  vars:
    __npu_plan_by_tags: true
  tasks:
    - name: Offer these tags
      ansible.builtin.meta: noop
      tags: [prereqs, packages, driver, runtime, mindio, labels, operator, monitoring, verify]

    - name: Choose the hosts
      ansible.builtin.import_tasks: scope.yml

    - name: Plan
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: plan

    - name: Prepare
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: prepare

    # They hold slots, and the hosts that wait for those could otherwise take every fork first.
    - name: Finish the nodes that an earlier run left in maintenance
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
    - name: Change and verify
      ansible.builtin.include_role:
        name: npuops.provision.npu_plan
        tasks_from: change
      when: npu_plan_node.steps | default({}) | length > 0

- name: Conclude
  hosts: "{{ npu_hosts | default('all', true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: [always]
  tasks:
    - name: Leave out the hosts that have no plan
      ansible.builtin.meta: end_host
      when: npu_plan_node is not defined

    - name: Conclude
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: conclude
