---
- name: Publish the flavors
  hosts: "{{ lookup('npuops.provision.npu_play_hosts', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Explain, or publish
      ansible.builtin.import_role:
        name: npuops.provision.npu_flavors
        tasks_from: apply
