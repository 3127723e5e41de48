---
DOCUMENTATION:
  name: version_sort
  author: The npuops.provision contributors
  short_description: Sort Huawei's version strings, oldest first
  description:
    - Sorts driver, firmware, CANN, MindCluster and operator versions. Case and a leading C(v) do not count.
    - A candidate comes before its release and a patch after it, as in C(24.1.rc3), C(24.1.0), C(24.1.0.3).
    - A build such as C(25.5.0.b061) comes before C(25.5.0).
    - Fails on an item that is no version, and on one that YAML read as a number.
  positional: reverse
  options:
    _input:
      description: The versions.
      type: list
      elements: str
      required: true
    reverse:
      description: Put the newest first.
      type: bool
      default: false

EXAMPLES: |
  - name: Show the newest version, which is 24.1.0
    ansible.builtin.debug:
      msg: "{{ ['24.1.0', '24.1.RC3', '23.0.7'] | npuops.provision.version_sort | last }}"

RETURN:
  _value:
    description: The versions in order, spelt as they were given.
    type: list
    elements: str
