---
- name: Prepare the node
  block:
    - name: Stage the vendor's packages
      ansible.builtin.import_role:
        name: npuops.provision.npu_packages
        tasks_from: apply

    - name: Install the prerequisites
      ansible.builtin.import_role:
        name: npuops.provision.npu_prereqs
        tasks_from: apply

    - name: Install MindIO
      ansible.builtin.import_role:
        name: npuops.provision.npu_mindio
        tasks_from: apply
  rescue:
    - name: Record the node's failure
      npuops.provision.npu_status:
        rescued: node
      register: npu_plan_node
