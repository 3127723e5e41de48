---
galaxy_info:
  author: The npuops.provision contributors
  description: Put each node's own vendor packages on it, verified
  standalone: false
