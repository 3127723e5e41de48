---
- name: Take the handler ascend out of the engine
  npuops.provision.npu_engine:
    kind: "{{ npu_plan_node.steps.unconfigure.engine }}"
    remove: true
  when: "'unconfigure' in npu_plan_node.steps"

- name: Take Cambricon cards out of their mode
  ansible.builtin.import_role:
    name: npuops.provision.mlu_driver
    tasks_from: mode

- name: Remove the driver
  npuops.provision.npu_installer:
    remove: true
  when: "'remove_driver' in npu_plan_node.steps"

- name: Reboot if the node must
  npuops.provision.npu_reboot:
  when: "'reboot' in npu_plan_node.steps"

- name: Remove the runtime, the packages and our records
  npuops.provision.npu_step:
    name: remove_rest
  when: "'remove_rest' in npu_plan_node.steps"

- name: Take our labels off the Node
  npuops.provision.npu_forget:
