"""Reads the YAML tables in data/."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml


@cache
def load(name: str) -> Any:
    """The content of data/NAME.yml. Every caller gets the same object, so none may change it."""
    return yaml.load((Path(__file__).parent / "data" / f"{name}.yml").read_bytes(), Loader=yaml.CSafeLoader)
