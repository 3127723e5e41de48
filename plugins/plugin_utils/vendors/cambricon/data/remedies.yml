---
# For the report, as in features/report/data/remedies.yml.
- codes: [cnmon]
  like: chip-count
