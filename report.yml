---
- name: Run npuops.provision.report from this checkout
  ansible.builtin.import_playbook: playbooks/report.yml
