---
- name: Label Nodes one by one
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Label a Node
      kubernetes.core.k8s:
        state: patched
        kind: Node
        name: "{{ item }}"
        definition:
          metadata:
            labels:
              workerselector: dls-worker-node
      loop: "{{ names }}"
