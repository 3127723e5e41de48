"""The resources that the device plugin offers in each mode, and how a pod asks for them."""

from collections import Counter

from ...config.section import Section
from ...host.hardware import Chip, Hardware
from .settings import CambriconFleetSettings, CambriconSettings

RESOURCE_PREFIX = "cambricon.com/"
CARD_COUNT = "cambricon.com/real-mlu-counts"
SLICE_CORES = ".smlu.vcore"
HAMI = "hami-scheduler"
# HAMi counts memory in this unit, and wants this key, which no Node offers.
SMLU_UNIT_MB = 256
HAMI_KEY = "cambricon.com/vmlu"


def allocatable(settings: CambriconSettings, cards: Hardware, chips: list[Chip]) -> dict[str, int]:
    base = RESOURCE_PREFIX + cards.chip if settings.mlu_device_type else cards.resource
    count, instances = cards.chip_count, Counter[str]()
    for item in settings.mlu_mim_instances:
        instances[f"{base}.mim-{item.name.replace('+', '-')}"] += item.count * count
    by_mode = {
        "env-share": {f"{base}.share": count * settings.mlu_virtualization_num},
        "dynamic-smlu": {
            base + SLICE_CORES: count * 100,
            f"{base}.smlu.vmemory": sum(chip.memory_total_mb // SMLU_UNIT_MB for chip in chips),
        },
        "mim": dict(instances),
    }
    return {**by_mode.get(settings.mlu_mode, {base: count}), CARD_COUNT: count}


def pod_requests(free: dict[str, int]) -> list[dict[str, int]]:
    keys = [key for key in free if key != CARD_COUNT]
    if keys[0].endswith(SLICE_CORES):
        return [{**dict.fromkeys(keys, 1), HAMI_KEY: 1}] if all(free[key] > 0 for key in keys) else []
    return [{key: 1} for key in keys if free[key] > 0]


def slice_scheduler(settings: Section) -> str:
    return settings.of(CambriconFleetSettings).mlu_scheduler or HAMI
