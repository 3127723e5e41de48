---
- name: Label every Node in one task
  hosts: all
  gather_facts: false
  become: true
  roles:
    - npuops.provision.npu_labels
