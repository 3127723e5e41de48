---
- name: Send the packages that the mirror lacks
  npuops.provision.npu_mirror:
  register: __npu_mirror

- name: Serve them, or remove the mirror
  ansible.builtin.include_tasks: "{{ 'serve.yml' if __npu_mirror.present else 'remove.yml' }}"
