---
- name: Set the cards' mode
  npuops.provision.mlu_mode:
    smlu: "{{ npu_plan_node.steps.mlu_mode.smlu }}"
    profiles: "{{ npu_plan_node.steps.mlu_mode.profiles }}"
    commands: "{{ npu_plan_node.steps.mlu_mode.commands }}"
    timeout: "{{ npu_plan_node.steps.mlu_mode.timeout }}"
  ignore_unreachable: false
  when: "'mlu_mode' in npu_plan_node.steps"
