---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the lab
      ansible.builtin.command:
        cmd: "{{ ansible_playbook_python }} -m tests.lab down"
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
