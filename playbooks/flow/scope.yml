---
# A play's `hosts` sees extra vars only.
- name: Leave out the hosts that an inventory's npu_hosts excludes
  ansible.builtin.meta: end_host
  when:
    - npu_hosts | default('', true) | length > 0
    # The lookup builds the whole inventory anew for each host, which a group's name does not need.
    - inventory_hostname not in (groups[npu_hosts] if npu_hosts | string in groups else query('ansible.builtin.inventory_hostnames', npu_hosts))
