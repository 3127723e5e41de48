---
- name: Give the addresses, and check the links
  ansible.builtin.import_tasks: apply.yml
