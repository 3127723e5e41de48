---
galaxy_info:
  author: The npuops.provision contributors
  description: Install Cambricon's driver, set the cards' mode and run the device plugin
  standalone: false
