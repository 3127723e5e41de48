---
- name: Set up AWX
  hosts: "{{ lookup('npuops.provision.npu_play_hosts', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Apply the templates, surveys and workflows
      ansible.builtin.import_role:
        name: npuops.provision.npu_awx
        tasks_from: apply
