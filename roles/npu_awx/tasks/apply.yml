---
- name: Make the definitions
  npuops.provision.npu_awx:
  register: __npu_awx

# Included, so that the rest of the collection loads without awx.awx.
- name: Apply them
  ansible.builtin.include_tasks: objects.yml
