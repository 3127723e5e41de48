"""The cards' mode: whole, shared, in sMLU slices or in MIM instances."""

from dataclasses import dataclass
from functools import partial

from ....module_utils.cambricon import modes
from ...core import versions
from ...core.steps import Phase, Step, Tag, Traits, Undo
from ...host.node_plan import Part, Target
from ...host.observation import Observation
from ...host.work import NodeStep, Work
from ...steps import driver
from .chips import SPECS
from .facts import CambriconFacts, Mode
from .settings import CambriconFleetSettings, CambriconSettings
from .tables import table
from .workloads import CONFIG_LABEL


@dataclass(frozen=True)
class SetMode(NodeStep):
    name = "mlu_mode"
    traits = Traits(
        phase=Phase.CHANGE,
        needs_idle_cards=True,
        needs_canary=False,
        needs_reboot=False,
        undo=Undo.REPEAT,
        tag=Tag.MODE,
        rights=(),
    )

    smlu: bool
    profiles: list[int]

    def apply(self, work: Work) -> None:
        settings = work.seen.settings
        commands = table("cambricon")["commands"] | settings.of(CambriconSettings).mlu_commands
        timeout = settings.install_timeout
        call = partial(modes.apply, smlu=self.smlu, profiles=self.profiles, commands=commands, timeout=timeout)
        work.change(call, 2 * timeout)


def plan_mode(target: Target) -> Part:
    part, facts = Part(about=SetMode), target.seen.own[CambriconFacts]
    settings = target.seen.settings.of(CambriconSettings)
    _check_mode(target, settings, part)
    wanted = _wanted_mode(settings)
    in_mode = all(
        card.smlu == wanted.smlu and (wanted.smlu or len(card.instances) == len(wanted.profiles))
        for card in facts.cards
    )
    served_as = target.node.labels.get(CONFIG_LABEL) if target.node else None
    if not in_mode and not facts.recorded_mode and not settings.mlu_mode:
        found = "cards that somebody put in sMLU or MIM mode"
        part.block("mlu-mode", found, "your word before their instances are destroyed", "set npu_mlu_mode")
    elif not in_mode or (facts.recorded_mode or Mode()) != wanted or served_as not in (None, settings.configuration):
        summary = f"put the cards in mode {settings.configuration}, now and at each boot"
        part.add(SetMode(summary, wanted.smlu, wanted.profiles))
    return part


def plan_mode_removal(seen: Observation) -> list[Step]:
    if seen.own[CambriconFacts].recorded_mode in (None, Mode()) or not seen.facts.driver.loaded:
        return []
    return [SetMode("take the cards out of their mode", smlu=False, profiles=[])]


def _wanted_mode(settings: CambriconSettings) -> Mode:
    if settings.mlu_mode == "mim":
        return Mode(profiles=[item.profile for item in settings.mlu_mim_instances for __ in range(item.count)])
    return Mode(smlu=settings.mlu_mode == "dynamic-smlu")


def _check_mode(target: Target, settings: CambriconSettings, part: Part) -> None:
    cards, mode, version = target.seen.cards, settings.mlu_mode, driver.wanted_version(target)
    spec = SPECS[cards.chip]
    possible = ["default", "env-share", *([] if cards.virtual_function else spec.modes)]
    least = table("cambricon")["least_for_smlu"] if mode == "dynamic-smlu" else spec.least
    if mode and mode not in possible:
        card = f"{cards.product} virtual function" if cards.virtual_function else cards.product
        part.block("mlu-mode", f"an {card} cannot do {mode}", f"one of {', '.join(possible)}", "correct npu_mlu_mode")
    elif version and versions.sort_key(version) < versions.sort_key(least):
        needed = f"{least} or later for this card and mode"
        part.block("driver-range", f"driver {version}", needed, "move to such a driver")
    if mode == "mim" and not settings.mlu_mim_instances:
        part.block("mlu-mode", "MIM mode without instances", "at least one", "set npu_mlu_mim_instances")
    if mode == "dynamic-smlu" and settings.mlu_device_type and not settings.of(CambriconFleetSettings).mlu_scheduler:
        fix = "turn npu_mlu_device_type off, or name a scheduler that you set up for those keys in npu_mlu_scheduler"
        part.block("mlu-mode", "resource keys with the device's type", "the plain keys that HAMi looks for", fix)
