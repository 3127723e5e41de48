---
- name: Look for the mirror's unit
  ansible.builtin.stat:
    path: /etc/systemd/system/npuops-mirror.service
  register: __npu_mirror_unit

- name: Stop the mirror
  ansible.builtin.systemd_service:
    name: npuops-mirror
    state: stopped
    enabled: false
  when: __npu_mirror_unit.stat.exists

- name: Remove its files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: [/etc/systemd/system/npuops-mirror.service, /etc/npuops-mirror.conf, "{{ __npu_mirror.folder }}"]
