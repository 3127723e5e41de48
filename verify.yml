---
- name: Run npuops.provision.verify from this checkout
  ansible.builtin.import_playbook: playbooks/verify.yml
