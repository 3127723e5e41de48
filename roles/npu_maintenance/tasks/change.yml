---
- name: Install the driver
  ansible.builtin.import_role:
    name: npuops.provision.npu_driver
    tasks_from: apply

- name: Install the runtime
  ansible.builtin.import_role:
    name: npuops.provision.npu_runtime
    tasks_from: apply

- name: Let the operator install the driver
  npuops.provision.npu_admit:
  when: "'operator_driver' in npu_plan_node.steps"

- name: See whether the node must reboot
  npuops.provision.npu_reboot:
  register: __npu_maintenance_reboot

- name: Build the driver for the kernel that the reboot starts
  ansible.builtin.command:
    argv: [dkms, install, davinci_ascend/1.0, -k, "{{ __npu_maintenance_reboot.kernel }}"]
  changed_when: true
  ignore_unreachable: false
  when: __npu_maintenance_reboot.kernel | length > 0

- name: Reboot
  ansible.builtin.reboot:
    reboot_timeout: "{{ __npu_maintenance_reboot.timeout }}"
    msg: npuops.provision is making the NPU driver and firmware live
  when: __npu_maintenance_reboot.by == 'us'

- name: Approve the operator's reboot
  npuops.provision.npu_reboot:
    approve: true
  when: __npu_maintenance_reboot.by == 'operator'

- name: Let the vendors' pods onto the node
  npuops.provision.npu_admit:
  when: "'operator_driver' not in npu_plan_node.steps"

- name: Run npu-smi on the node and in a pod
  npuops.provision.npu_verify:
