---
galaxy_info:
  author: The npuops.provision contributors
  description: Remove what provisioning installed, from some nodes or from all
  standalone: false
