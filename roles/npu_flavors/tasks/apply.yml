---
- name: Check the controller # noqa: run-once[task]
  npuops.provision.npu_controller:
  run_once: true

- name: Explain, or publish, through one host
  ansible.builtin.include_tasks: "{{ 'explain.yml' if npu_explain | default('', true) | length > 0 else 'publish.yml' }}"
  when: inventory_hostname == ansible_play_batch | first
