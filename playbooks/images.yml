---
- name: Copy the bundle's images to the private registry
  hosts: "{{ lookup('npuops.provision.npu_play_hosts', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Copy the images
      ansible.builtin.import_role:
        name: npuops.provision.npu_download
        tasks_from: images
