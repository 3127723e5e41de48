---
galaxy_info:
  author: The npuops.provision contributors
  description: Install the OS packages, accounts and folders that the driver needs
  standalone: false
