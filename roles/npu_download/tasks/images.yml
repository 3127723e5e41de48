---
- name: Check the controller # noqa: run-once[task]
  npuops.provision.npu_controller:
  run_once: true

- name: Copy each image that the registry lacks
  npuops.provision.npu_bundle:
    do: images
