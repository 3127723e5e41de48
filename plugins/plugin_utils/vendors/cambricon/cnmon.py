"""Reads the table that `cnmon` prints."""

import re

from ...core.errors import ProvisionError

MAX_TEXT = 2**20
CARD = re.compile(r"\|\s*(\d+)\s+\S+\s+MLU\S+\s+\S+\s*\|")
MEMORY = re.compile(r"\d+ MiB/\s*(\d+) MiB")


def memory_by_card(text: str) -> dict[int, int]:
    """In MiB, by each card's number. The other columns differ from release to release."""
    if len(text) > MAX_TEXT:
        raise ProvisionError(f"its output is longer than {MAX_TEXT} characters")
    numbers: list[int] = []
    sizes: dict[int, int] = {}
    for line in map(str.strip, text.partition("Processes:")[0].splitlines()):
        if card := CARD.match(line):
            numbers.append(int(card[1]))
        elif numbers and (memory := MEMORY.search(line)):
            sizes.setdefault(numbers[-1], int(memory[1]))
    if not numbers or sizes.keys() != set(numbers):
        raise ProvisionError(f"it printed no whole table of cards: {' '.join(text.split())[-200:] or 'nothing'}")
    return sizes
