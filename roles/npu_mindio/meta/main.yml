---
galaxy_info:
  author: The npuops.provision contributors
  description: Stage MindIO for an operator, or install it into a Python
  standalone: false
