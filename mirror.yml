---
- name: Run npuops.provision.mirror from this checkout
  ansible.builtin.import_playbook: playbooks/mirror.yml
