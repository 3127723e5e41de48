---
- name: Find the mirror's host
  hosts: "{{ lookup('npuops.provision.npu_play_hosts', 'all') }}"
  gather_facts: false
  tasks:
    - name: Take it from the inventory or the extra vars # noqa: run-once[task]
      ansible.builtin.add_host:
        name: "{{ npu_mirror_host if npu_mirror_host | default('') in groups['all'] else undef('Set npu_mirror_host to a host of the inventory.') }}"
        groups: npuops_mirror
      changed_when: false

- name: Serve the offline bundle
  hosts: "{{ lookup('npuops.provision.npu_play_hosts', 'npuops_mirror') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Set up the mirror
      ansible.builtin.import_role:
        name: npuops.provision.npu_mirror
        tasks_from: apply
