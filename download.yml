---
- name: Run npuops.provision.download from this checkout
  ansible.builtin.import_playbook: playbooks/download.yml
