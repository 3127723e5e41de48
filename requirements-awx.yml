---
# Only awx.yml needs this. It is not in galaxy.yml, as every offline bundle would then have to carry it.
collections:
  - name: awx.awx
    version: ">=24.6.1"
