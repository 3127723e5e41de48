---
galaxy_info:
  author: The npuops.provision contributors
  description: Give each chip its RoCE address, check the links, and write the rank table
  standalone: false
