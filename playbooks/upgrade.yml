---
- name: Upgrade the fleet
  ansible.builtin.import_playbook: flow/run.yml
  vars:
    __npu_flow_goal: upgrade
