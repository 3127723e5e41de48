---
DOCUMENTATION:
  name: select_release
  author: The npuops.provision contributors
  short_description: Find the driver package for a chip, an architecture and a version
  description:
    - Looks in the collection's table of the packages for which Huawei publishes a sha256, and in O(releases).
    - A release also finds its patched file, so C(24.1.0) gives the 310P's C(24.1.0.1).
    - Fails when nothing matches, and lists what exists.
  positional: releases
  options:
    _input:
      description:
        - A mapping with C(chip) (C(910), C(910b), C(a3), C(310) or C(310p)), C(arch) and, optionally, C(version).
        - Without a version the result is 25.5.0 where the vendor has it, and otherwise the newest.
      type: dict
      required: true
    releases:
      description:
        - Further releases, written as in C(npu_releases), with C(chip), C(arch), C(version), C(package) or C(url),
          and C(sha256). One replaces the built-in release of the same chip, architecture and version.
      type: list
      elements: dict
      default: []

EXAMPLES: |
  - name: Show where a driver comes from
    ansible.builtin.debug:
      msg: "{{ ({'chip': '910B', 'arch': 'aarch64', 'version': '25.3.RC1'} | npuops.provision.select_release).url }}"

RETURN:
  _value:
    description: The release. A value that is not known is empty.
    type: dict
    contains:
      package:
        description: The file's name.
        type: str
      url:
        description: Where to download it.
        type: str
      sha256:
        description: The file's digest.
        type: str
      version:
        description: The driver version in the file, in lower case.
        type: str
      firmware:
        description: The firmware that usually comes with it.
        type: str
      cann:
        description: The CANN release that Huawei pairs with it.
        type: str
      mindcluster:
        description: The MindCluster release that Huawei pairs with it.
        type: str
