---
# Our code reaches nodes through Ansible's own connection and settings. A Python that is too old is named.
provisioner:
  env:
    LAB_OPTIONS: --nodes a910,duo --no-cluster
