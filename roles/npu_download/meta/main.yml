---
galaxy_info:
  author: The npuops.provision contributors
  description: Build an offline bundle on a connected machine
  standalone: false
