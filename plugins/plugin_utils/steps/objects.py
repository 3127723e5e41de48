"""Objects that a step applies to the cluster or removes from it, with kubernetes.core."""

from dataclasses import dataclass

from ..core.findings import listing
from ..core.names import Json
from ..core.steps import Phase, Step, Tag, harmless
from ..host.extension import ClusterStep
from ..kube.cluster import Reference


@dataclass(frozen=True)
class ApplyObjects(ClusterStep):
    """Each use is a subclass, with its own name and traits."""

    task_file = "apply_objects.yml"

    definitions: list[Json]


@dataclass(frozen=True)
class RemoveObjects(ClusterStep):
    """Each use is a subclass with its own name. Each object is gone before the next is removed."""

    task_file = "remove_objects.yml"
    traits = harmless(Phase.AFTER_NODES, Tag.REMOVAL, rights=())

    definitions: list[Json]

    @classmethod
    def of(cls, references: list[Reference]) -> list[Step]:
        """No step if there is nothing to remove."""
        names = dict.fromkeys(f"{item.kind} {item.name}" for item in references)
        return [cls(f"remove {listing(names, 20)}", [item.definition() for item in references])] if references else []


class RemoveSecretCopies(RemoveObjects):
    name = "remove_secrets"
