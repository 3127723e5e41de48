"""Folders and files that must exist, and belong to root."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Literal

from ...module_utils.system import configuration
from ..core.steps import Phase, Tag, harmless
from ..host.work import NodeStep, Work


@dataclass(frozen=True)
class WantedPath:
    path: str
    # `touch` creates an empty file, and `file` wants one that is there.
    state: Literal["directory", "touch", "file"]
    mode: str


@dataclass(frozen=True)
class SetUpPaths(NodeStep):
    name = "paths"
    traits = harmless(Phase.PREPARE, Tag.PREREQS, rights=())

    paths: list[WantedPath]

    def apply(self, work: Work) -> None:
        work.diffs += work.change(partial(configuration.set_up_paths, paths=list(map(asdict, self.paths))))
