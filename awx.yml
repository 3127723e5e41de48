---
- name: Run npuops.provision.awx from this checkout
  ansible.builtin.import_playbook: playbooks/awx.yml
