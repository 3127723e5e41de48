---
galaxy_info:
  author: The npuops.provision contributors
  description: Prove that a pod can use the cards
  standalone: false
