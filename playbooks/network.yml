---
- name: Set up and check the RoCE network
  hosts: "{{ lookup('npuops.provision.npu_play_hosts', npu_hosts | default('all', true)) }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  tasks:
    - name: Choose the hosts
      ansible.builtin.import_tasks: flow/scope.yml

    - name: Give the addresses, and check the links
      ansible.builtin.import_role:
        name: npuops.provision.npu_network
        tasks_from: apply
