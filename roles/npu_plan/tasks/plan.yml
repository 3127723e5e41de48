---
- name: Draft the plan
  ansible.builtin.import_tasks: draft.yml

- name: Settle the plan
  ansible.builtin.import_tasks: settle.yml
