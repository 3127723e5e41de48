---
- name: Install the runtime
  ansible.builtin.include_role:
    name: npuops.provision.npu_runtime
    tasks_from: apply
  when: "'runtime' in npu_plan_node.steps"

- name: Let the operator install the driver
  npuops.provision.npu_admit:

- name: Reboot if the node must
  npuops.provision.npu_reboot:

- name: Verify the node, and a pod on it
  npuops.provision.npu_verify:
