---
- name: Begin the next step
  npuops.provision.npu_cluster:
    do: begin_step
    step: "{{ __npu_flow_index }}"
  register: __npu_flow_step

- name: Run its tasks on the controller
  delegate_to: localhost
  become: false
  vars:
    # An inventory's variables for `all` reach localhost too, and outrank the keywords above.
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Include them
      ansible.builtin.include_tasks: steps/{{ __npu_flow_step.task_file }}
      when: __npu_flow_step.task_file | length > 0

- name: Record the objects that it made
  npuops.provision.npu_cluster:
    do: record_step
    step: "{{ __npu_flow_index }}"
  when: __npu_flow_step.writes
