---
- name: Install the driver
  ansible.builtin.import_role:
    name: npuops.provision.npu_driver
    tasks_from: apply

- name: Reboot if the node must
  npuops.provision.npu_reboot:

- name: Set the cards' mode
  ansible.builtin.import_role:
    name: npuops.provision.mlu_driver
    tasks_from: mode

- name: Let the vendor's pods onto the node
  npuops.provision.npu_admit:

- name: Verify the node, and a pod on it
  npuops.provision.npu_verify:
