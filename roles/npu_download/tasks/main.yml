---
- name: Fetch what the bundle lacks
  npuops.provision.npu_download:
  register: __npu_download

- name: Hand the result to the caller
  ansible.builtin.set_stats:
    data:
      npuops_bundle: "{{ __npu_download.summary }}"
    aggregate: false
