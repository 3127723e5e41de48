---
- name: Verify the node
  block:
    - name: Verify the node, and a pod on it
      npuops.provision.npu_verify:
  rescue:
    - name: Record the node's failure
      npuops.provision.npu_status:
        rescued: node
