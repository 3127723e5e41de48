---
- name: Maintain the node
  # A host that drops out must still give back its slot. Our own next task fails it.
  ignore_unreachable: true
  block:
    - name: Wait for a slot, cordon and drain
      npuops.provision.npu_slot:
        state: held
      register: __npu_maintenance_slot

    - name: Change the node
      ansible.builtin.include_tasks: change.yml
      when: not __npu_maintenance_slot.later
  rescue:
    - name: Record the node's failure
      npuops.provision.npu_status:
        rescued: node
  always:
    - name: Give back the slot
      npuops.provision.npu_slot:
        state: released

- name: Go in the next round
  ansible.builtin.include_tasks: apply.yml
  when: __npu_maintenance_slot.later | default(false)
