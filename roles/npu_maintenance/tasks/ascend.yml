---
- name: Install the driver
  ansible.builtin.import_role:
    name: npuops.provision.npu_driver
    tasks_from: apply

- name: Install the runtime
  ansible.builtin.include_role:
    name: npuops.provision.npu_runtime
    tasks_from: apply
  when: "'runtime' in npu_plan_node.steps"

- name: Reboot if the node must
  npuops.provision.npu_reboot:

- name: Let the vendor's pods onto the node
  npuops.provision.npu_admit:

- name: Verify the node, and a pod on it
  npuops.provision.npu_verify:
