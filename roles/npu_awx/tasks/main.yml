---
- name: Apply the templates, surveys and workflows
  ansible.builtin.import_tasks: apply.yml
