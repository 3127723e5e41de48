---
- name: Check the controller # noqa: run-once[task]
  npuops.provision.npu_controller:
  run_once: true

- name: Fetch what the bundle lacks
  npuops.provision.npu_bundle:
    do: download
  register: __npu_download

- name: Hand the result to the caller
  ansible.builtin.set_stats:
    data:
      npuops_bundle: "{{ __npu_download.summary }}"
    aggregate: false
