"""What a draft plan still has to ask a node: whether its packages can be had, and are whole."""

from __future__ import annotations

from .model import Json, Plan
from .observation import Observation


def questions(seen: Observation, draft: Plan) -> Json:
    """Empty once everything that the plan rests on has been looked at."""
    steps = {name: step.arguments for name, step in draft.steps.items()}
    names = steps.get("os_packages", {}).get("names", [])
    packages = [
        item
        for item in steps.get("packages", {}).get("packages", [])
        if item["source"] and item["source"] not in seen.sources
    ]
    asked = {"os_packages": names if set(names) - set(seen.os_rehearsal.get("asked", [])) else [], "packages": packages}
    return {key: value for key, value in asked.items() if value}
