---
galaxy_info:
  author: The npuops.provision contributors
  description: Apply job templates, surveys and workflows to AWX
  standalone: false
