"""PodDisruptionBudgets, as typed values."""

import math
from dataclasses import dataclass

from ..core import selectors
from ..core.names import Json
from .client import Kube
from .pods import Pod


@dataclass(frozen=True)
class DisruptionBudget:
    namespace: str
    name: str
    selector: Json | None
    # Each is a count or a percentage, and one of them is None.
    min_available: int | str | None = None
    max_unavailable: int | str | None = None
    # By its status: even with every pod healthy, none may go.
    allows_nothing: bool = False

    @classmethod
    def of(cls, item: Json) -> DisruptionBudget:
        spec, status = item["spec"], item.get("status", {})
        return cls(
            item["metadata"]["namespace"],
            item["metadata"]["name"],
            spec.get("selector"),
            spec.get("minAvailable"),
            spec.get("maxUnavailable"),
            status.get("desiredHealthy", 0) >= status.get("expectedPods", 0) > 0,
        )

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    def covers(self, pod: Pod) -> bool:
        return self.namespace == pod.namespace and selectors.matches(self.selector, pod.labels)

    def must_stay(self, expected: int) -> int:
        """How many pods must stay ready. Kubernetes cannot work this out for a DaemonSet's pods, so we do."""
        if self.max_unavailable is not None:
            return expected - _amount(self.max_unavailable, expected)
        return _amount(self.min_available or 0, expected)


def _amount(value: int | str, total: int) -> int:
    return value if isinstance(value, int) else math.ceil(int(value.removesuffix("%")) * total / 100)


def read_budgets(kube: Kube) -> list[DisruptionBudget]:
    return [DisruptionBudget.of(item) for item in kube.stream("/apis/policy/v1/poddisruptionbudgets")]
