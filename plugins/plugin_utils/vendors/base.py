"""What the shared flow asks of a vendor's cards. Each vendor is a module with these names."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol

from ..chips import Hardware
from ..model import Json, Problem
from ..releases import Catalog
from ..settings import Settings


@dataclass(frozen=True)
class Reading:
    """What the loaded driver says of the cards. A chip has npu_id, chip_id, health and memory_total_mb."""

    running: str = ""
    firmwares: list[str] = field(default_factory=list)
    chips: list[Json] = field(default_factory=list)
    busy_chips: list[int] = field(default_factory=list)
    error: Problem | None = None
    # The tool failed only because somebody holds the cards.
    in_use: bool = False


class Vendor(Protocol):
    TOOL: str
    # What an install consists of, the plugin's name among the components, and what a validation pod runs.
    PARTS: tuple[str, ...]
    PLUGIN: str
    SCRIPT: str
    RESOURCE_PREFIX: str

    def detect(self, pci: list[dict[str, str]], dmi_product: str) -> Hardware | None: ...
    def unsupported(self, pci: list[dict[str, str]]) -> list[str]: ...
    def read(self, driver: Json) -> Reading: ...

    def releases(
        self, settings: Settings, catalog: Catalog, facts: Json, hardware: Hardware
    ) -> tuple[Settings, Catalog]:
        """The settings and the catalog by which this host's driver is chosen."""

    def release_advice(self, kind: str) -> str: ...

    def allocatable(self, settings: Settings, hardware: Hardware, chips: list[Json]) -> dict[str, int]:
        """Every resource that the Node must offer, the main one first."""

    def requests(self, free: dict[str, int], whole_node_only: bool, idle: bool) -> list[dict[str, int]]:
        """What each validation pod asks for; nothing if the cards are all in use."""

    def judge_output(self, text: str, limits: dict[str, int], where: str) -> list[Problem]: ...
