"""Objects that a step applies to the cluster or removes from it."""

from dataclasses import dataclass
from typing import ClassVar

from ..core.findings import listing
from ..core.names import Json
from ..core.steps import Phase, Step, Tag, harmless
from ..host.extension import ClusterStep, ClusterWork
from ..kube.cluster import Reference
from ..kube.ownership import Objects


@dataclass(frozen=True)
class ApplyObjects(ClusterStep):
    """Each use is a subclass, with its own name and traits."""

    task_file = "apply_objects.yml"
    writes = "definitions"

    definitions: list[Json]


@dataclass(frozen=True)
class RemoveObjects(ClusterStep):
    """Each use is a subclass with its own name. Each object is gone before the next is removed."""

    traits = harmless(Phase.AFTER_NODES, Tag.REMOVAL, rights=())
    # The kinds that are ours although another program made them for us.
    vouched: ClassVar[tuple[str, ...]] = ()

    definitions: list[Json]

    def begin(self, work: ClusterWork) -> Json | None:
        objects = Objects(work.link.kube, work.waiter)
        work.changed |= objects.remove(self.definitions, work.link.settings.cluster_timeout, self.vouched)
        return None

    @classmethod
    def of(cls, references: list[Reference]) -> list[Step]:
        """No step if there is nothing to remove."""
        names = dict.fromkeys(f"{item.kind} {item.name}" for item in references)
        return [cls(f"remove {listing(names, 20)}", [item.definition() for item in references])] if references else []


class RemoveSecretCopies(RemoveObjects):
    name = "remove_secrets"
