---
- name: Run npuops.provision.images from this checkout
  ansible.builtin.import_playbook: playbooks/images.yml
