---
- name: Provision the fleet
  ansible.builtin.import_playbook: flow/run.yml
