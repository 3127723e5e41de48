---
# In a linear play no host can wait for another within a task, so one that gets no slot comes back.
- name: Change and verify the node
  ansible.builtin.import_tasks: change.yml

- name: Go in the next round
  ansible.builtin.include_tasks: rounds.yml
  when: npu_plan_node.later | default(false)
