---
galaxy_info:
  author: The npuops.provision contributors
  description: Label masters, workers and NPU nodes, in one task for the fleet
  standalone: false
