---
- name: Verify the fleet, and change nothing on its nodes
  ansible.builtin.import_playbook: flow/run.yml
  vars:
    __npu_flow_tags: [verify]
