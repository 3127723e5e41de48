---
- name: Install the cluster's side from the controller
  delegate_to: localhost
  become: false
  vars:
    # An inventory's variables for `all` reach localhost too, and outrank the keywords above.
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Wait for our turn, and get the steps
      npuops.provision.npu_cluster:
        turn: take
      register: __npu_operator

    - name: Apply Cambricon's device plugin
      ansible.builtin.import_tasks: objects.yml
      vars:
        __npu_operator_step: mlu_plugin

    - name: Upload packages to the platform
      ansible.builtin.include_tasks: upload.yml
      when: "'upload' in __npu_operator.steps"

    - name: Install ACP's NFD plugin
      ansible.builtin.include_tasks: nfd_plugin.yml
      when: "'nfd_plugin' in __npu_operator.steps"

    - name: Install NFD's chart
      ansible.builtin.include_tasks: helm.yml
      vars:
        __npu_operator_step: nfd_chart
      when: "'nfd_chart' in __npu_operator.steps"

    - name: Allow the driver's images
      npuops.provision.npu_whitelist:
        images: "{{ __npu_operator.steps.whitelist.images }}"
      when: "'whitelist' in __npu_operator.steps"

    - name: Create the RuntimeClass
      ansible.builtin.import_tasks: objects.yml
      vars:
        __npu_operator_step: runtime_class

    - name: Install the operator through OLM
      ansible.builtin.include_tasks: olm.yml
      when: __npu_operator.steps | list | intersect(['operator', 'form']) | length > 0

    - name: Install the vendor's charts
      ansible.builtin.include_tasks: helm.yml
      vars:
        __npu_operator_step: charts
      when: "'charts' in __npu_operator.steps"

    - name: Confirm NFD, and each switch in the policy
      npuops.provision.npu_cluster:
        until: "{{ item }}"
      loop: [nfd, policy]
      when: "'confirm' in __npu_operator.steps"
  always:
    - name: End our turn
      npuops.provision.npu_cluster:
        turn: end
