---
galaxy_info:
  author: The npuops.provision contributors
  description: Cordon, drain, change, reboot, verify and uncordon a node, within the budget
  standalone: false
