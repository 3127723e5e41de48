---
- name: Install the OS packages, and set up accounts, folders and the kernel hold
  npuops.provision.npu_step:
    name: "{{ item }}"
  loop: "{{ ['os_packages', 'accounts', 'paths', 'apt_kernel_hold', 'rpm_kernel_hold'] | select('in', npu_plan_node.preparations) }}"
