---
- name: Apply the definitions
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  module_defaults:
    awx.awx.execution_environment: &organization
      organization: "{{ __npu_awx.organization }}"
    awx.awx.project: *organization
    awx.awx.job_template: *organization
    awx.awx.workflow_job_template: *organization
    awx.awx.workflow_job_template_node: *organization
    awx.awx.schedule: *organization
  block:
    - name: Register the execution environment
      awx.awx.execution_environment:
        name: "{{ __npu_awx.name }}"
        image: "{{ __npu_awx.image }}"
      when: __npu_awx.image | length > 0

    - name: Make the project
      awx.awx.project:
        name: "{{ __npu_awx.name }}"
        scm_type: git
        scm_url: "{{ __npu_awx.project_url }}"
        scm_branch: "{{ __npu_awx.project_branch }}"
        credential: "{{ __npu_awx.project_credential | default(omit, true) }}"
        default_environment: "{{ __npu_awx.name if __npu_awx.image else omit }}"

    - name: Make the job templates
      awx.awx.job_template:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        project: "{{ __npu_awx.name }}"
        inventory: "{{ __npu_awx.inventory }}"
        playbook: "{{ item.playbook }}"
        job_type: "{{ item.job_type }}"
        credentials: "{{ item.credentials }}"
        job_slice_count: "{{ item.slices }}"
        ask_limit_on_launch: true
        survey_enabled: true
        survey_spec: "{{ item.survey }}"
      loop: "{{ __npu_awx.templates }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Make the workflows
      awx.awx.workflow_job_template:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        ask_limit_on_launch: true
        survey_enabled: true
        survey_spec: "{{ item.survey }}"
      loop: "{{ __npu_awx.workflows }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Make their steps
      awx.awx.workflow_job_template_node:
        workflow_job_template: "{{ item.workflow }}"
        identifier: "{{ item.identifier }}"
        unified_job_template: "{{ item.template | default(omit, true) }}"
        lookup_organization: "{{ __npu_awx.organization }}"
        approval_node: "{{ omit if item.template else {'name': 'Read the plan, and approve it', 'timeout': 86400} }}"
        success_nodes: "{{ item.next }}"
      loop: "{{ __npu_awx.nodes }}"
      loop_control:
        label: "{{ item.workflow }}: {{ item.identifier }}"

    - name: Schedule the drift report
      awx.awx.schedule:
        name: "{{ __npu_awx.name }} drift"
        unified_job_template: "{{ __npu_awx.name }} report"
        rrule: "{{ __npu_awx.drift_schedule }}"
        extra_data:
          npu_report_fail_on_drift: "true"
