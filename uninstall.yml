---
- name: Run npuops.provision.uninstall from this checkout
  ansible.builtin.import_playbook: playbooks/uninstall.yml
