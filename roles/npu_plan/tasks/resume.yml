---
- name: Finish the node's maintenance
  ansible.builtin.import_tasks: change.yml

- name: Take note that it is done
  ansible.builtin.import_tasks: refresh.yml
