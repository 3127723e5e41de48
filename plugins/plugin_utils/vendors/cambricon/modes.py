"""Plans what is particular to a Cambricon host: its cards' mode, and the plugin configuration that serves it."""

from __future__ import annotations

from .. import datafile, versions
from ..model import Plan
from ..settings import Settings
from . import driver, labels
from .context import Part, Target
from .labels import Marks


def configuration(settings: Settings) -> str:
    """The plugin has one mode per process, so each of these names a DaemonSet, and labels its Nodes."""
    mode = settings.mlu_mode or "default"
    return mode + f"-{settings.mlu_virtualization_num}" * (mode == "env-share") + "-typed" * settings.mlu_device_type


def parts(target: Target) -> dict[str, Part]:
    part, seen = Part(), target.seen
    settings, cards, recorded = seen.settings, seen.facts["driver"]["cards"], seen.facts["owned"].get("mlu_mode")
    smlu = settings.mlu_mode == "dynamic-smlu"
    profiles = [item["profile"] for item in settings.mlu_mim_instances for __ in range(item["count"])] * (
        settings.mlu_mode == "mim"
    )
    _check_mode(target, part)
    in_mode = all(card["smlu"] == smlu and (smlu or len(card["instances"]) == len(profiles)) for card in cards)
    plain = {"smlu": False, "profiles": []}
    served_as = target.node.labels.get(labels.MLU_CONFIG) if target.node else None
    if not in_mode and not recorded and not settings.mlu_mode:
        found = "cards that somebody put in sMLU or MIM mode"
        part.block("mlu-mode", found, "your word before their instances are destroyed", "set npu_mlu_mode")
    elif (
        not in_mode
        or (recorded or plain) != {"smlu": smlu, "profiles": profiles}
        or served_as not in (None, configuration(settings))
    ):
        add_mode_step(
            part, settings, f"put the cards in mode {configuration(settings)}, now and at each boot", smlu, profiles
        )
    return {"mode": part}


def add_mode_step(plan: Plan, settings: Settings, summary: str, smlu: bool, profiles: list[int]) -> None:
    commands = table("cambricon")["commands"] | settings.mlu_commands
    plan.add("mlu_mode", summary, smlu=smlu, profiles=profiles, commands=commands, timeout=settings.install_timeout)


def _check_mode(target: Target, part: Part) -> None:
    seen, data, version = target.seen, table("cambricon"), driver.wanted_version(target)
    spec, mode = data["chips"][seen.cards.chip], seen.settings.mlu_mode
    possible = ["default", "env-share", *spec["modes"] * (not seen.cards.virtual_function)]
    least = data["least_for_smlu"] if mode == "dynamic-smlu" else spec["least"]
    if mode and mode not in possible:
        card = f"{seen.cards.product}{' virtual function' * seen.cards.virtual_function}"
        part.block("mlu-mode", f"an {card} cannot do {mode}", f"one of {', '.join(possible)}", "correct npu_mlu_mode")
    elif version and versions.sort_key(version) < versions.sort_key(least):
        part.block(
            "driver-range", f"driver {version}", f"{least} or later for this card and mode", "move to such a driver"
        )
    if mode == "mim" and not seen.settings.mlu_mim_instances:
        part.block("mlu-mode", "MIM mode without instances", "at least one", "set npu_mlu_mim_instances")
    if mode == "dynamic-smlu" and seen.settings.mlu_device_type and not target.choices.settings.mlu_scheduler:
        fix = "turn npu_mlu_device_type off, or name a scheduler that you set up for those keys in npu_mlu_scheduler"
        part.block("mlu-mode", "resource keys with the device's type", "the plain keys that HAMi looks for", fix)


def marks(target: Target, result: Plan) -> tuple[Marks, Marks]:
    seen, node = target.seen, target.node
    if not node:
        return Marks(), Marks()
    early = labels.absent(node, labels.identifying(seen.cards), result.notes, seen.settings.node_labels)
    return Marks(early), Marks(labels.absent(node, {labels.MLU_CONFIG: configuration(seen.settings)}, result.notes))
