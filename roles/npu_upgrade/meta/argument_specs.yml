---
argument_specs:
  main:
    short_description: Move drivers, firmware, runtimes and cluster components to the wanted versions
    options:
      npu_max_failures:
        type: int
        default: 1
        description: After this many nodes have failed, no further node starts.
      npu_accept_irreversible:
        type: bool
        default: false
        description: Consent to the steps that the plan names as impossible to undo.
