---
# violet takes credentials on its command line alone.
- name: Upload with violet
  ansible.builtin.command:
    argv: "{{ item + (__npu_operator_token if npu_platform_token | default('') | length > 0 else __npu_operator_login) }}"
  vars:
    __npu_operator_token: [--platform-token, "{{ npu_platform_token }}"]
    __npu_operator_login: [--platform-username, "{{ npu_platform_username }}", --platform-password, "{{ npu_platform_password }}"]
  loop: "{{ __npu_operator.steps.upload.commands }}"
  register: __npu_operator_uploads
  changed_when: true
  failed_when: false
  no_log: true

- name: Report a failed upload
  ansible.builtin.fail:
    msg: >-
      violet could not upload {{ __npu_operator_failed[0].item[2] }}:
      {{ (__npu_operator_failed[0].stdout ~ __npu_operator_failed[0].stderr)
         | replace(npu_platform_token | default(npu_platform_password, true), '********') }}
  vars:
    __npu_operator_failed: "{{ __npu_operator_uploads.results | rejectattr('rc', 'eq', 0) | list }}"
  when: __npu_operator_failed | length > 0

- name: Wait for the catalog
  npuops.provision.npu_cluster:
    until: catalog
  register: __npu_operator
