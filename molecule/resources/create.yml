---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the lab
      ansible.builtin.command:
        cmd: "{{ ansible_playbook_python }} -m tests.lab up {{ lookup('ansible.builtin.env', 'LAB_OPTIONS') }}"
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
