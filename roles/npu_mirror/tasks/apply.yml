---
- name: Check the controller # noqa: run-once[task]
  npuops.provision.npu_controller:
  run_once: true

- name: Serve the packages, or remove the mirror
  npuops.provision.npu_bundle:
    do: mirror
