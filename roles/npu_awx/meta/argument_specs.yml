---
argument_specs:
  main:
    short_description: Apply job templates, surveys and workflows to AWX
    options:
      npu_awx_project_url:
        type: str
        description: The git URL of this repository.
      npu_awx_project_branch:
        type: str
        description: Its branch or tag. Unset, the default one.
      npu_awx_project_credential:
        type: str
        description: AWX's source control credential for it.
      npu_awx_inventory:
        type: str
        description: The AWX inventory that the jobs run on.
      npu_awx_organization:
        type: str
        default: Default
        description: The organization that owns everything.
      npu_awx_name:
        type: str
        default: npuops
        description: The project's name, and the start of every other name.
      npu_awx_credentials:
        type: list
        elements: str
        description: Credentials for every template, such as the machine credential.
      npu_awx_cluster_credentials:
        type: dict
        description: The Kubernetes credential by template, such as report, and under default for the others.
      npu_awx_image:
        type: str
        description: The image of the execution environment. Unset, AWX's default applies.
      npu_awx_slices:
        type: int
        default: 1
        description: How many slices the apply and verify jobs run in.
      npu_awx_drift_schedule:
        type: str
        default: DTSTART:20270101T060000Z RRULE:FREQ=DAILY;INTERVAL=1
        description: When the drift report runs, as an iCalendar rule.
