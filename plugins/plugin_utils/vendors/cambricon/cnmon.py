"""Reads the table that `cnmon` prints."""

from __future__ import annotations

import re

from .errors import ProvisionError
from .model import Json

MAX_TEXT = 2**20
CARD = re.compile(r"\|\s*(\d+)\s+\S+\s+(MLU\S+)\s+v?(\S+)\s*\|")
MEMORY = re.compile(r"\d+ MiB/\s*(\d+) MiB")


def parse(text: str) -> list[Json]:
    """Each card's number, name, firmware and memory. The other columns differ from release to release."""
    if len(text) > MAX_TEXT:
        raise ProvisionError(f"its output is longer than {MAX_TEXT} characters")
    cards: list[Json] = []
    for line in map(str.strip, text.partition("Processes:")[0].splitlines()):
        if card := CARD.match(line):
            cards.append({"card": int(card[1]), "name": card[2], "firmware": card[3]})
        elif cards and (memory := MEMORY.search(line)):
            cards[-1].setdefault("memory_total_mb", int(memory[1]))
    if not cards or any("memory_total_mb" not in card for card in cards):
        raise ProvisionError(f"it printed no whole table of cards: {' '.join(text.split())[-200:] or 'nothing'}")
    return cards
