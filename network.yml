---
- name: Run npuops.provision.network from this checkout
  ansible.builtin.import_playbook: playbooks/network.yml
