"""Acme's cards, for the planner."""

import re
from dataclasses import dataclass

from ...core import typed, versions
from ...core.findings import Problem
from ...host.hardware import Chip, Hardware, Reading
from ...releases.catalog import Catalog, Release
from ..base import BaseVendor


@dataclass(frozen=True)
class AcmeFacts:
    running: str
    health: str


class Acme(BaseVendor):
    name = "acme"
    pci_ids = ("ac3e:0001",)
    tool = script = "acme-top"
    plugin = "acme_plugin"
    resource_prefix = "acme.example.com/"
    card_resources = (resource_prefix,)

    def detect(self, pci, dmi_product):
        count = sum(f"{item['vendor']}:{item['device']}" in self.pci_ids for item in pci)
        return Hardware("a1", "Acme A1", count, "acme.example.com/card") if count else None

    def read_own_facts(self, raw):
        return typed.parse(raw["driver"], AcmeFacts)

    def read_cards(self, facts, own):
        count = self.detect(facts.pci, "").chip_count
        return Reading(own[AcmeFacts].running, chips=[Chip(index, 0, own[AcmeFacts].health) for index in range(count)])

    def catalog(self, settings, facts, cards):
        releases = [
            Release("driver", "", "", match[1], name, sha256=sha256)
            for name, sha256 in settings.package_checksums.items()
            if (match := re.fullmatch(r"acme-(.+)\.sh", name))
        ]
        return Catalog(tuple(sorted(releases, key=lambda release: versions.sort_key(release.version))))

    def judge_output(self, text, limits, where):
        return [] if "A1" in text else [Problem("validation", f"the {where} sees no card", "one", "check the plugin")]


VENDOR = Acme()
