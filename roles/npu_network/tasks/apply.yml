---
- name: Check the controller # noqa: run-once[task]
  npuops.provision.npu_controller:
  run_once: true

- name: Observe the node, and its ports
  npuops.provision.npu_observe:
    roce: true

- name: Read the cluster # noqa: run-once[task]
  npuops.provision.npu_plan_fleet:
    entry: npu_network
  run_once: true

- name: Plan the addresses # noqa: run-once[task]
  npuops.provision.npu_roce_plan:
  run_once: true
  register: __npu_network

- name: Plan with the addresses of the hosts that are left out
  ansible.builtin.include_tasks: others.yml
  when: __npu_network.others | length > 0

- name: Set the addresses that differ
  npuops.provision.npu_roce:
    step: set
  when: not ansible_check_mode and inventory_hostname in __npu_network.changing

- name: Choose who pings whom # noqa: run-once[task]
  npuops.provision.npu_roce_check:
  run_once: true
  register: __npu_network

- name: Ping the next host's chips
  npuops.provision.npu_roce:
    step: ping
  when: inventory_hostname in __npu_network.pinging

- name: Judge the network, and write the rank table # noqa: run-once[task]
  npuops.provision.npu_roce_check:
    pinged: true
  run_once: true
  register: __npu_network

- name: Hand the result to the caller # noqa: run-once[task]
  ansible.builtin.set_stats:
    data:
      npuops_network: "{{ __npu_network.summary }}"
    aggregate: false
  run_once: true

- name: Fail a host that has a problem
  ansible.builtin.fail:
    msg: "{{ [__npu_network.failures[inventory_hostname] | default(''), __npu_network.failure] | select | join(' ') }}"
  when: inventory_hostname in __npu_network.failures or __npu_network.failure | length > 0
