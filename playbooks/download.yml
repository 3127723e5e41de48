---
- name: Build the offline bundle
  hosts: "{{ lookup('npuops.provision.npu_play_hosts', 'localhost') }}"
  gather_facts: false
  roles:
    - npuops.provision.npu_download
