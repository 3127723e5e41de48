---
galaxy_info:
  author: The npuops.provision contributors
  description: Install Ascend Docker Runtime, and give the engine the handler ascend
  standalone: false
