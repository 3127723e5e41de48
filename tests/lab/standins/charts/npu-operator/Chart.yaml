apiVersion: v2
name: npu-operator
description: Stand-in for openFuyao's NPU Operator chart
version: 0.0.0-latest
appVersion: "latest"
dependencies:
  # build.py copies it into charts/.
  - name: node-feature-discovery
    version: 0.17.4
    condition: nfd.enabled
