---
galaxy_info:
  author: The npuops.provision contributors
  description: Serve an offline bundle with an nginx of its own
  standalone: false
