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
      npu_bundle:
        type: str
        description: >-
          The offline bundle's folder on the controller. Its releases and charts replace the inventory's. For download.yml
          the default is ./npuops-bundle.
      npu_proxy:
        type: str
        description: An HTTP proxy for every download, on the nodes and the controller. A login for it goes in .netrc.
      npu_no_proxy:
        type: list
        elements: str
        description: Hosts and domains that are reached without it.
      npu_ca_file:
        type: str
        description: A PEM file on the controller with CAs to trust for downloads, beside the system's.
