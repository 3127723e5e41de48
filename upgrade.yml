---
- name: Run npuops.provision.upgrade from this checkout
  ansible.builtin.import_playbook: playbooks/upgrade.yml
