---
galaxy_info:
  author: The npuops.provision contributors
  description: Set up scraping, alerts and dashboards for the exporters
  standalone: false
