---
- name: Install the wheels
  npuops.provision.npu_mindio_install:
    package: "{{ npu_plan_node.steps.mindio.package }}"
    sha256: "{{ npu_plan_node.steps.mindio.sha256 }}"
    wheels: "{{ npu_plan_node.steps.mindio.wheels }}"
    python: "{{ npu_plan_node.steps.mindio.python }}"
    work_dir: "{{ npu_plan_node.steps.mindio.work_dir }}"
  when: "'mindio' in npu_plan_node.steps"
