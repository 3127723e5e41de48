---
- name: Set up the mirror
  ansible.builtin.import_tasks: apply.yml
