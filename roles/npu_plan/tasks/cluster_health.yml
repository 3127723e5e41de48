---
- name: Check the cluster, through one host
  when: inventory_hostname == ansible_play_batch | first
  block:
    - name: Wait for the cluster's components
      npuops.provision.npu_cluster:
        until: healthy
  rescue:
    - name: Record the cluster's failure
      npuops.provision.npu_status:
        rescued: fleet
