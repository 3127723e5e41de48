---
- name: Upgrade two nodes at a time, and wait for both
  hosts: all
  serial: 2
  gather_facts: false
  become: true
  roles:
    - npuops.provision.npu_upgrade
