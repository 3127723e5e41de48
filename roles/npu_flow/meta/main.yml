---
galaxy_info:
  author: The npuops.provision contributors
  description: Private. The flow that the playbooks and the other roles share
  standalone: false
