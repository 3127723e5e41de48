---
- name: Finish the cluster's side from the controller
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Get the steps
      npuops.provision.npu_cluster:
        afterwards: true
      register: __npu_operator

    - name: Upgrade the vendor's charts
      ansible.builtin.include_tasks: helm.yml
      vars:
        __npu_operator_step: charts
      when: "'charts' in __npu_operator.steps"

    - name: Remove our objects
      ansible.builtin.include_tasks: objects.yml
      loop: "{{ ['remove_monitoring', 'remove_mlu_plugin', 'remove_objects', 'remove_plugins'] | select('in', __npu_operator.steps) | list }}"
      loop_control:
        loop_var: __npu_operator_step

    - name: Remove our ImageWhiteList
      npuops.provision.npu_whitelist:
        images: []
      when: "'remove_whitelist' in __npu_operator.steps"

    - name: Remove our releases
      kubernetes.core.helm:
        name: "{{ item.name }}"
        release_namespace: "{{ item.namespace }}"
        release_state: absent
        wait: true
        kubeconfig: "{{ __npu_operator.access.kubeconfig | default(omit, true) }}"
        context: "{{ __npu_operator.access.context | default(omit, true) }}"
      loop: "{{ __npu_operator.steps.remove_releases.releases | default([]) }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Remove our record of them
      ansible.builtin.import_tasks: objects.yml
      vars:
        __npu_operator_step: remove_record

    # Last, as the operator would put some of them back.
    - name: Take our labels off the other Nodes
      npuops.provision.npu_labels:
        remove_from: "{{ __npu_operator.steps.unlabel.nodes }}"
      when: "'unlabel' in __npu_operator.steps"
