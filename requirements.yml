---
collections:
  - name: kubernetes.core
    version: ">=6.6.0"
