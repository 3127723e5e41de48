---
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
