---
galaxy_info:
  author: The npuops.provision contributors
  description: Validate and publish per-pod sizes, or explain why a pod cannot get its cards
  standalone: false
