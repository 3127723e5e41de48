---
- name: Run npuops.provision.site from this checkout
  ansible.builtin.import_playbook: playbooks/site.yml
