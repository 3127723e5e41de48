---
- name: Finish the cluster
  ansible.builtin.import_tasks: finish_cluster.yml

- name: Show the result # noqa: run-once[task]
  npuops.provision.npu_summary:
  run_once: true
  register: __npu_plan_result

- name: Hand the result to the caller # noqa: run-once[task]
  ansible.builtin.set_stats:
    data:
      npuops: "{{ __npu_plan_result.summary }}"
    aggregate: false
  run_once: true

- name: Fail a host that is not green
  npuops.provision.npu_status:
    require: success
  when: not __npu_plan_result.summary.ok
