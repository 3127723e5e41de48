---
# Alert rules by exporter. Metric names are from npu-exporter 26.1.0 and mlu-exporter 2.0.22.
# JOBS stands for the exporter's scrape jobs, and LIMIT for npu_alert_temperature.
exporter:
  - alert: NpuChipUnhealthy
    expr: npu_chip_info_health_status != 1
    for: 2m
    severity: critical
    summary: Chip {{ $labels.id }} of {{ $labels.instance }} is not healthy
    description: Run report.yml, or `npu-smi info -t health` on the node.
  - alert: NpuChipLost
    # A lost chip has no series, and the exporter's own count drops with it at the next start.
    expr: >-
      max by (instance) (max_over_time(machine_npu_nums[1d])) >
      (count by (instance) (count by (instance, id) (npu_chip_info_health_status)) or 0 * max by (instance) (up{JOBS} == 1))
    for: 5m
    severity: critical
    summary: "{{ $labels.instance }} shows fewer than the {{ $value }} chips that it had"
    description: Read `dmesg`, power-cycle the server, then reseat or replace the card.
  - alert: NpuUncorrectableEcc
    expr: npu_chip_info_hbm_ecc_double_bit_error_cnt > 0
    for: 0m
    severity: critical
    summary: Chip {{ $labels.id }} of {{ $labels.instance }} has uncorrectable memory errors
    description: Results from it may be wrong. Drain the node, and run `npu-smi info -t ecc`.
  - alert: NpuTooHot
    expr: npu_chip_info_temperature >= LIMIT
    for: 5m
    severity: warning
    summary: Chip {{ $labels.id }} of {{ $labels.instance }} is at {{ $value }} degrees Celsius
    description: Check the fans, the air flow and the room.
  - alert: NpuLinkDown
    # Some releases leave the series out when they cannot read the link.
    expr: >-
      max by (instance, id) (npu_chip_info_link_status != 1) or
      (max by (instance, id) (max_over_time(npu_chip_info_link_status[1d]))
      and on (instance, id) npu_chip_info_health_status unless on (instance, id) npu_chip_info_link_status)
    for: 2m
    severity: warning
    summary: The RoCE link of chip {{ $labels.id }} of {{ $labels.instance }} is not up
    description: Run network.yml, and check the cable, the optics and the switch port.
  - alert: NpuExporterDown
    expr: up{JOBS} == 0 or absent(up{JOBS})
    for: 5m
    severity: warning
    summary: The NPU exporter is not being scraped{{ with $labels.instance }} on {{ . }}{{ end }}
    description: No other NPU alert can fire for it. Look at its pod, and at the network policies.
mlu_exporter:
  - alert: MluCardUnhealthy
    expr: mlu_health != 1
    for: 2m
    severity: critical
    summary: Card {{ $labels.mlu }} of {{ $labels.instance }} is not healthy
    description: Run `cnmon info` on the node.
  - alert: MluCardLost
    expr: >-
      max by (instance) (max_over_time(mlu_machine_mlu_nums[1d])) >
      (count by (instance) (count by (instance, mlu) (mlu_health)) or 0 * max by (instance) (up{JOBS} == 1))
    for: 5m
    severity: critical
    summary: "{{ $labels.instance }} shows fewer than the {{ $value }} cards that it had"
    description: Read `dmesg`, power-cycle the server, then reseat or replace the card.
  - alert: MluUncorrectableEcc
    expr: mlu_ecc_uncorrected_error_total > 0
    for: 0m
    severity: critical
    summary: Card {{ $labels.mlu }} of {{ $labels.instance }} has uncorrectable memory errors
    description: Results from it may be wrong. Drain the node, and run `cnmon info`.
  - alert: MluTooHot
    expr: mlu_temperature >= LIMIT
    for: 5m
    severity: warning
    summary: Card {{ $labels.mlu }} of {{ $labels.instance }} is at {{ $value }} degrees Celsius
    description: Check the fans, the air flow and the room.
  - alert: MluLinkDown
    # Most boards have ports that are never connected.
    expr: mlu_mlulink_status == 0 and max_over_time(mlu_mlulink_status[1d]) > 0
    for: 2m
    severity: warning
    summary: MLULink {{ $labels.link }} of card {{ $labels.mlu }} of {{ $labels.instance }} has gone down
    description: Check the bridge or the cable.
  - alert: MluExporterDown
    expr: up{JOBS} == 0 or absent(up{JOBS})
    for: 5m
    severity: warning
    summary: The MLU exporter is not being scraped{{ with $labels.instance }} on {{ . }}{{ end }}
    description: No other MLU alert can fire for it. Look at its pod, and at the network policies.
