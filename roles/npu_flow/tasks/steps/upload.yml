---
# violet takes credentials on its command line alone.
- name: Upload with violet
  ansible.builtin.command:
    argv: "{{ item + (__npu_flow_token if npu_platform_token | default('') | length > 0 else __npu_flow_login) }}"
  vars:
    __npu_flow_token: [--platform-token, "{{ npu_platform_token }}"]
    __npu_flow_login: [--platform-username, "{{ npu_platform_username }}", --platform-password, "{{ npu_platform_password }}"]
  loop: "{{ __npu_flow_step.arguments.commands }}"
  register: __npu_flow_uploads
  changed_when: true
  failed_when: false
  no_log: true

- name: Report a failed upload
  ansible.builtin.fail:
    msg: >-
      violet could not upload {{ __npu_flow_failed[0].item[2] }}:
      {{ (__npu_flow_failed[0].stdout ~ __npu_flow_failed[0].stderr)
         | replace(npu_platform_token | default(npu_platform_password, true), '********') }}
  vars:
    __npu_flow_failed: "{{ __npu_flow_uploads.results | rejectattr('rc', 'eq', 0) | list }}"
  when: __npu_flow_failed | length > 0
