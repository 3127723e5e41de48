---
galaxy_info:
  author: The npuops.provision contributors
  description: "Install the cluster's side: NFD, and the operator or MindCluster"
  standalone: false
