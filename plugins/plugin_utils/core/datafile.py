"""Reads the YAML tables that a package keeps in its folder data/."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml


@cache
def load(beside: str, name: str) -> Any:
    """`beside` is the caller's __file__. Every caller gets the same object, so none may change it."""
    return yaml.load((Path(beside).parent / "data" / f"{name}.yml").read_bytes(), Loader=yaml.CSafeLoader)
