---
galaxy_info:
  author: The npuops.provision contributors
  description: Observe the nodes and the cluster, run preflight and print the plan
  standalone: false
