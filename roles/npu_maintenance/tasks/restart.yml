---
- name: Build the driver for the kernel that the reboot starts
  ansible.builtin.command:
    argv: [dkms, install, "{{ __npu_maintenance_reboot.module }}", -k, "{{ __npu_maintenance_reboot.kernel }}"]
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
