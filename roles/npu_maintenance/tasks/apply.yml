---
- name: Maintain the node
  # A host that drops out must still give back its slot. Our own next task fails it.
  ignore_unreachable: true
  block:
    - name: Change the node in its slot
      ansible.builtin.import_tasks: attempt.yml
  rescue:
    - name: Record the node's failure
      npuops.provision.npu_status:
        rescued: node

    - name: See whether there is a way back
      npuops.provision.npu_rollback:
      register: __npu_maintenance_rollback

    - name: Roll back
      when: __npu_maintenance_rollback.possible
      block:
        - name: Put the previous release back, and verify it
          ansible.builtin.include_tasks: attempt.yml
      rescue:
        - name: Record that this failed too
          npuops.provision.npu_status:
            rescued: node
  always:
    - name: Give back the slot
      npuops.provision.npu_slot:
        state: released
