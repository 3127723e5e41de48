---
argument_specs:
  main:
    short_description: Put each node's own vendor packages on it, verified
    options:
      npu_packages_source:
        type: str
        default: online
        description: >-
          Where packages come from: online (the vendor), the URL of a mirror's folder, controller or node.
      npu_packages_dir:
        type: str
        description: >-
          Folder that holds them, for the sources controller (default ./packages) and node (default /tmp/driver_pkg).
