---
- name: Build the offline bundle
  hosts: localhost
  gather_facts: false
  roles:
    - npuops.provision.npu_download
