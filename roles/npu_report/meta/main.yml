---
galaxy_info:
  author: The npuops.provision contributors
  description: Report on the fleet as HTML, JSON and CSV, and change nothing
  standalone: false
