---
- name: Plan and prepare
  hosts: "{{ npu_hosts | default('all', true) }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  tasks:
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
  tasks:
    - name: Leave out the hosts that have no plan
      ansible.builtin.meta: end_host
      when: npu_plan_node is not defined

    - name: Conclude
      ansible.builtin.import_role:
        name: npuops.provision.npu_plan
        tasks_from: conclude
