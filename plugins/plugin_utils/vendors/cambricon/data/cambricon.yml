---
# From Cambricon's device plugin v2.0.23, and a public copy of driver 5.10.22.
vendor: cabc
chips:
  mlu365: {device: "0365", virtual: "0366", least: "4.20.9", modes: [dynamic-smlu]}
  mlu370: {device: "0370", virtual: "0371", least: "4.20.9", modes: [dynamic-smlu]}
  mlu560: {device: "0560", virtual: "0561", least: "5.0.0", modes: [dynamic-smlu]}
  mlu570: {device: "0570", virtual: "0571", least: "5.0.0", modes: [dynamic-smlu]}
  mlu580: {device: "0580", virtual: "0581", least: "5.0.0", modes: [dynamic-smlu, mim]}
  mlu585: {device: "0585", virtual: "0586", least: "5.0.0", modes: [dynamic-smlu]}
  mlu590: {device: "0590", virtual: "0591", least: "5.0.0", modes: [dynamic-smlu, mim]}
# These need the plugin's retired first generation.
unsupported: {"0100": MLU100, "0220": MLU220, "0270": MLU270, "0290": MLU290}
least_for_smlu: "5.10.27"
# Later HAMi releases spell a pod annotation differently from the public plugin.
last_hami: "2.7.0"
commands:
  smlu_on: cnmon set -c {card} -S on
  smlu_off: cnmon set -c {card} -S off
  mim_on: cnmon set -c {card} -M on
  mim_off: cnmon set -c {card} -M off
  mim_create: cnmon mim -c {card} -C {profile}
  mim_destroy: cnmon mim -c {card} -D {instance}
