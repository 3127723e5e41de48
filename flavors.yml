---
- name: Run npuops.provision.flavors from this checkout
  ansible.builtin.import_playbook: playbooks/flavors.yml
