---
- name: Install the OS packages
  npuops.provision.npu_os_install:
    names: "{{ npu_plan_node.steps.os_packages.names }}"
    archive: "{{ npu_plan_node.steps.os_packages.archive }}"
    route: "{{ npu_plan_node.steps.os_packages.route }}"
    timeout: "{{ npu_plan_node.steps.os_packages.timeout }}"
  when: "'os_packages' in npu_plan_node.steps"

- name: Create the accounts
  npuops.provision.npu_accounts:
    groups: "{{ npu_plan_node.steps.accounts.groups }}"
    users: "{{ npu_plan_node.steps.accounts.users }}"
  when: "'accounts' in npu_plan_node.preparations"

- name: Set up folders and files, and hold the kernel
  ansible.builtin.include_tasks: files.yml
  when: npu_plan_node.steps | list | intersect(['paths', 'apt_kernel_hold', 'rpm_kernel_hold']) | length > 0
