---
galaxy_info:
  author: The npuops.provision contributors
  description: Move drivers, firmware, runtimes and cluster components to the wanted versions
  standalone: false
