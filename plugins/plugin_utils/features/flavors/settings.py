"""The variables of flavors."""

from dataclasses import dataclass
from typing import ClassVar

from ...config import checks
from ...config.section import Section
from ...core.names import Json
from . import declared
from .declared import Flavor


@dataclass(frozen=True)
class FlavorSettings(Section):
    CHECKS: ClassVar[Json] = {
        "flavors": declared.parse,
        "flavors_namespace": checks.dns_label,
        "flavors_unlimited": checks.dns_label,
        "explain": checks.shape(r"[a-z0-9-]+/[a-z0-9.-]+", "NAMESPACE/NAME, of a pod, a Deployment or a flavor"),
    }

    flavors: list[Flavor]
    flavors_cluster: str
    flavors_namespace: str
    flavors_queues: str
    flavors_unlimited: list[str]
    explain: str
