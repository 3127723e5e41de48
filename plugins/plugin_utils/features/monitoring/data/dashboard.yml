---
# Our dashboard's panels, with a query for each exporter. HERE stands for the chosen instances.
- title: Chips
  type: stat
  exporter: count(count by (instance, id) (npu_chip_info_health_status{HERE}))
  mlu_exporter: count(count by (instance, mlu) (mlu_health{HERE}))
- title: Unhealthy chips
  type: stat
  alarming: true
  exporter: sum(npu_chip_info_health_status{HERE} != bool 1)
  mlu_exporter: sum(mlu_health{HERE} != bool 1)
- title: Uncorrectable ECC errors
  type: stat
  alarming: true
  exporter: sum(npu_chip_info_hbm_ecc_double_bit_error_cnt{HERE})
  mlu_exporter: sum(mlu_ecc_uncorrected_error_total{HERE})
- title: RoCE links down
  type: stat
  alarming: true
  exporter: sum(npu_chip_info_link_status{HERE} != bool 1)
- title: Utilization
  unit: percent
  exporter: avg by (instance) (npu_chip_info_utilization{HERE})
  mlu_exporter: avg by (instance) (mlu_utilization{HERE, vf=""})
- title: Memory in use
  unit: percentunit
  # Chips with HBM report that, and the others their DDR.
  exporter: >-
    sum by (instance) (npu_chip_info_hbm_used_memory{HERE}) / sum by (instance) (npu_chip_info_hbm_total_memory{HERE})
    or sum by (instance) (npu_chip_info_used_memory{HERE}) / sum by (instance) (npu_chip_info_total_memory{HERE})
  mlu_exporter: sum by (instance) (mlu_memory_used{HERE}) / sum by (instance) (mlu_memory_total{HERE})
- title: Hottest chip
  unit: celsius
  exporter: max by (instance) (npu_chip_info_temperature{HERE})
  mlu_exporter: max by (instance) (mlu_temperature{HERE})
- title: Highest power draw
  unit: watt
  # Not a sum, as each chip of a 310P board reports the whole board.
  exporter: max by (instance) (npu_chip_info_power{HERE})
  mlu_exporter: max by (instance) (mlu_power_usage{HERE})
- title: RoCE received
  unit: MBs
  exporter: sum by (instance) (npu_chip_info_bandwidth_rx{HERE})
- title: RoCE sent
  unit: MBs
  exporter: sum by (instance) (npu_chip_info_bandwidth_tx{HERE})
