---
# A play's `hosts` sees extra vars only.
- name: Leave out the hosts that an inventory's npu_hosts excludes
  ansible.builtin.meta: end_host
  when:
    - npu_hosts | default('', true) | length > 0
    - inventory_hostname not in query('ansible.builtin.inventory_hostnames', npu_hosts)
