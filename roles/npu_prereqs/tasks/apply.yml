---
- name: Install the OS packages
  npuops.provision.npu_os_install:
    names: "{{ npu_plan_node.steps.os_packages.names }}"
    archive: "{{ npu_plan_node.steps.os_packages.archive }}"
    route: "{{ npu_plan_node.steps.os_packages.route }}"
    timeout: "{{ npu_plan_node.steps.os_packages.timeout }}"
  when: "'os_packages' in npu_plan_node.steps"

- name: Create the groups
  ansible.builtin.group:
    name: "{{ item.name }}"
    gid: "{{ item.gid }}"
  loop: "{{ npu_plan_node.steps.accounts.groups | default([]) }}"
  loop_control:
    label: "{{ item.name }}"

- name: Create the users
  ansible.builtin.user:
    name: "{{ item.name }}"
    uid: "{{ item.uid | default(omit) }}"
    group: "{{ item.group | default(omit) }}"
    groups: "{{ item.groups }}"
    append: true
  loop: "{{ npu_plan_node.steps.accounts.users | default([]) }}"
  loop_control:
    label: "{{ item.name }}"

- name: Set up the vendor's folders and files
  ansible.builtin.file:
    path: "{{ item.path }}"
    state: "{{ item.state }}"
    owner: root
    group: root
    mode: "{{ item.mode }}"
  loop: "{{ npu_plan_node.steps.paths.paths | default([]) }}"
  loop_control:
    label: "{{ item.path }}"

- name: Hold the kernel in apt
  ansible.builtin.copy:
    dest: "{{ npu_plan_node.steps.apt_kernel_hold.path }}"
    content: "{{ npu_plan_node.steps.apt_kernel_hold.content }}"
    mode: "0644"
  when: "'apt_kernel_hold' in npu_plan_node.steps"

- name: Hold the kernel in dnf or yum
  ansible.builtin.lineinfile:
    path: "{{ npu_plan_node.steps.rpm_kernel_hold.path }}"
    regexp: "{{ npu_plan_node.steps.rpm_kernel_hold.replaces }}"
    line: "{{ npu_plan_node.steps.rpm_kernel_hold.line }}"
    insertafter: ^\[main\]
    backup: true
  when: "'rpm_kernel_hold' in npu_plan_node.steps"
