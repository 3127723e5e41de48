---
- name: Verify the node
  block:
    - name: Run npu-smi on the node and in a pod
      npuops.provision.npu_verify:
  rescue:
    - name: Record the node's failure
      npuops.provision.npu_status:
        rescued: node
