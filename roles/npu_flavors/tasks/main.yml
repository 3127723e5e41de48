---
- name: Explain, or publish
  ansible.builtin.import_tasks: apply.yml
