---
- name: Install the driver and firmware
  npuops.provision.npu_install:
    version: "{{ __npu_driver_step.version }}"
    parts: "{{ __npu_driver_step.parts }}"
    replaces: "{{ __npu_driver_step.replaces }}"
    repair: "{{ __npu_driver_step.repair }}"
    packages: "{{ __npu_driver_step.packages }}"
    install_path: "{{ __npu_driver_step.install_path }}"
    user: "{{ __npu_driver_step.user }}"
    group: "{{ __npu_driver_step.group }}"
    arguments: "{{ __npu_driver_step.arguments }}"
    work_dir: "{{ __npu_driver_step.work_dir }}"
    timeout: "{{ __npu_driver_step.timeout }}"
  vars:
    __npu_driver_step: "{{ npu_plan_node.steps.driver }}"
  # Detached, so that a dropped connection cannot stop a flash. The module has its own time limit,
  # and may first have to wait as long for the job of an earlier run.
  async: "{{ npu_plan_node.steps.driver.timeout | default(0) * 2 + 60 }}"
  poll: 2
  when: "'driver' in npu_plan_node.steps"
