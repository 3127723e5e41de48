---
- name: Finish the node's maintenance
  ansible.builtin.import_tasks: rounds.yml

- name: Take note that it is done
  npuops.provision.npu_status:
  register: npu_plan_node
