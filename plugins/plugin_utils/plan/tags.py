"""What --tags and --skip-tags leave of a playbook's work. The planner decides, so no tag skips a drain."""

from __future__ import annotations

from collections.abc import Iterable

from ..errors import InputError
from .context import SCOPES

# A tag does what its role does alone.
SELECTS = {
    **{
        tag: SCOPES[f"npu_{tag}"]
        for tag in ("prereqs", "packages", "mindio", "runtime", "labels", "monitoring", "verify")
    },
    "driver": SCOPES["npu_driver"] | {"mode"},
    "operator": SCOPES["npu_operator"] | {"mlu_plugin"},
}
# A pod cannot prove a node that a skipped part leaves unfinished.
SKIPS = {
    **{tag: {tag} for tag in SELECTS},
    "driver": {"driver", "mode", "reboot"},
    "operator": {"operator", "mlu_plugin", "verify"},
    "labels": {"labels", "verify"},
}
EVERY_TASK = {"all", "tagged", "untagged"}


def left_out(entry: str, tags: Iterable[str], skipped: Iterable[str], inherited: Iterable[str]) -> frozenset[str]:
    """`inherited` are the tags that a user's playbook put on its import of ours."""
    wanted, unwanted, parts = set(tags), SKIPS.keys() & set(skipped), SCOPES[entry]
    if entry == "npu_uninstall" and (unwanted or wanted & SELECTS.keys()):
        raise InputError("uninstall.yml removes everything or nothing, and takes no tags")
    everything = wanted & (EVERY_TASK | set(inherited) - {"always"})
    selected = parts if everything else {part for tag in wanted & SELECTS.keys() for part in SELECTS[tag]}
    return (parts - selected) | (parts & {part for tag in unwanted for part in SKIPS[tag]})
