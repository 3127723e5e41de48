---
galaxy_info:
  author: The npuops.provision contributors
  description: Install or repair the driver and firmware
  standalone: false
