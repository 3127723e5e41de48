---
- name: Report on the fleet, and change nothing
  hosts: "{{ lookup('npuops.provision.npu_play_hosts', npu_hosts | default('all', true)) }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  tasks:
    - name: Choose the hosts
      ansible.builtin.import_tasks: flow/scope.yml

    - name: Report
      ansible.builtin.import_role:
        name: npuops.provision.npu_report
        tasks_from: apply
