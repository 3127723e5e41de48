---
# A play's `hosts` sees extra vars only.
- name: Fail if an inventory's npu_hosts excludes every host # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "[no-hosts] No host of this run matches {{ npu_hosts }}. Check npu_hosts and --limit."
  run_once: true
  when:
    - npu_hosts | default('', true) | length > 0
    - query('ansible.builtin.inventory_hostnames', npu_hosts) | intersect(ansible_play_hosts_all) | length == 0

- name: Leave out the hosts that an inventory's npu_hosts excludes
  ansible.builtin.meta: end_host
  when:
    - npu_hosts | default('', true) | length > 0
    # The lookup builds the whole inventory anew for each host, which a group's name does not need.
    - inventory_hostname not in (groups[npu_hosts] if npu_hosts | string in groups else query('ansible.builtin.inventory_hostnames', npu_hosts))
