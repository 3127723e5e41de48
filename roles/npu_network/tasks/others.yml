---
- name: Read those hosts, and change nothing on them # noqa: run-once[task]
  npuops.provision.npu_network:
    do: read
  delegate_to: "{{ item }}"
  loop: "{{ __npu_network.others }}"
  run_once: true

- name: Plan the addresses # noqa: run-once[task]
  npuops.provision.npu_network:
    do: plan
    others_read: true
  run_once: true
  register: __npu_network
