"""What a flavor of sMLU slices needs."""

from ...config.settings import FleetSettings
from ...host.flavor_rules import FlavorRules
from .resources import CARD_COUNT, HAMI_KEY, SLICE_CORES, slice_scheduler


class CambriconFlavorRules(FlavorRules):
    counters = (CARD_COUNT,)
    scheduler_keys = (HAMI_KEY,)

    def further_resources(self, key: str) -> dict[str, int]:
        return {HAMI_KEY: 1} if key.endswith(SLICE_CORES) else {}

    def scheduler(self, key: str, settings: FleetSettings) -> str:
        return slice_scheduler(settings) if key.endswith(SLICE_CORES) else ""
