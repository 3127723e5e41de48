---
- name: Install nginx
  when: not __npu_mirror.nginx and not ansible_check_mode
  block:
    - name: Install its package
      npuops.provision.npu_os_install:
        names: [nginx]
        archive: "{{ __npu_mirror.archive }}"
        route: "{{ __npu_mirror.route }}"

    - name: Stop the default site that the package starts
      ansible.builtin.systemd_service:
        name: nginx
        state: stopped
        enabled: false

- name: Write the mirror's own configuration and unit
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "0644"
  loop: [/etc/npuops-mirror.conf, /etc/systemd/system/npuops-mirror.service]
  register: __npu_mirror_files

- name: Run the mirror
  ansible.builtin.systemd_service:
    name: npuops-mirror
    state: "{{ 'restarted' if __npu_mirror_files is changed else 'started' }}"
    enabled: true
    daemon_reload: "{{ __npu_mirror_files is changed }}"
  when: not (ansible_check_mode and __npu_mirror_files is changed)
