---
- name: Stage the packages
  npuops.provision.npu_package:
    packages: "{{ npu_plan_node.steps.packages.packages }}"
  when: "'packages' in npu_plan_node.steps"
