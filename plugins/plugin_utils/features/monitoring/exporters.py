"""The vendors' exporters, by their name among the components."""

from __future__ import annotations

from typing import NamedTuple


class Exporter(NamedTuple):
    name: str
    port: int
    vendor: str


EXPORTERS = {
    "exporter": Exporter("npu-exporter", 8082, "Ascend"),
    "mlu_exporter": Exporter("mlu-exporter", 30108, "Cambricon"),
}
