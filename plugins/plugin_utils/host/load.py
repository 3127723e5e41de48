"""The work that stands between a node and its maintenance."""

from dataclasses import dataclass

from ..core.findings import listing
from ..kube.records import Claim


@dataclass(frozen=True)
class Holding:
    """A pod whose eviction would lose work."""

    namespace: str
    name: str
    uid: str
    job: str
    # The user lets it be evicted all the same.
    may_go: bool
    # As Unix times.
    created: float | None = None
    evict_after: float | None = None

    def __str__(self) -> str:
        return self.job or f"pod {self.namespace}/{self.name}"


@dataclass(frozen=True)
class Load:
    holdings: tuple[Holding, ...] = ()
    # Those that pods have taken.
    cards: int = 0

    def __str__(self) -> str:
        return listing(dict.fromkeys(map(str, self.holdings)))

    def age(self, now: float) -> float:
        """Of its oldest work. Nobody knows a job's future, but one that has run for long tends to run for long."""
        return max((now - item.created for item in self.holdings if item.created), default=0.0)


@dataclass(frozen=True)
class Outlook:
    """What a node's maintenance is expected to meet and to take, as its plan was made."""

    claim: Claim
    load: Load
    seconds: int
    # A process or a container outside Kubernetes is in the way.
    held_outside: bool = False
    # A PodDisruptionBudget refuses now, so the drain may come to nothing.
    doubtful: bool = False
