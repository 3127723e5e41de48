---
- name: Find the cause
  npuops.provision.npu_flavors:
    do: explain
  register: __npu_flavors_explained

- name: Hand the cause to the caller
  ansible.builtin.set_stats:
    data:
      npuops_explained: "{{ __npu_flavors_explained.cause }}"
    aggregate: false
