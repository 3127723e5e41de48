"""What a draft plan still has to ask: whether its packages can be had, and are whole."""

from dataclasses import asdict, dataclass, replace
from functools import partial

from ...module_utils.system import rehearsal
from ..core import typed
from ..core.steps import Plan
from ..engines.change import Trial
from ..host.link import DOWNLOAD_SECONDS, Link
from ..host.observation import Observation, Probe, Rehearsal
from ..host.work import NodeStep
from ..steps.packages import Delivery, StagePackages
from ..steps.system_packages import InstallSystemPackages


@dataclass(frozen=True)
class OpenQuestions:
    system_packages: InstallSystemPackages | None
    packages: list[Delivery]
    engine: Trial | None

    def __bool__(self) -> bool:
        return bool(self.system_packages or self.packages or self.engine)


def open_questions(seen: Observation, draft: Plan) -> OpenQuestions:
    """Empty once everything that the plan rests on has been looked at."""
    system, staging = draft.find(InstallSystemPackages), draft.find(StagePackages)
    trials = (step.engine_trial(seen) for step in draft.steps if isinstance(step, NodeStep))
    return OpenQuestions(
        system if system and set(system.names) - set(seen.os_rehearsal.asked) else None,
        [item for item in (staging.packages if staging else []) if item.source and item.source not in seen.sources],
        next(filter(None, trials), None) if seen.engine_refusal is None else None,
    )


def ask_node(seen: Observation, draft: Plan, link: Link, keep: bool) -> Observation:
    """With `keep`, downloads that pass stay in the node's cache."""
    questions, staging = open_questions(seen, draft), draft.find(StagePackages)
    names = questions.system_packages.names if questions.system_packages else []
    archive = dict(questions.system_packages.archive) if questions.system_packages else {}
    packages = list(map(asdict, questions.packages))
    # The rehearsal needs the bundle's OS packages before they are in the cache.
    for item in (item for item in (staging.packages if staging else []) if item.sha256 == archive.get("sha256")):
        archive["source"] = item.source
        if item.kind == "controller":
            archive["source"] = link.transport.push(item.source)
            packages.append(asdict(item) | {"arrived": archive["source"]})
    route, engine = seen.settings.route, asdict(questions.engine) if questions.engine else {}
    call = partial(
        rehearsal.rehearse, names=names, archive=archive, packages=packages, engine=engine, route=route, keep=keep
    )
    answers = link.call(call, DOWNLOAD_SECONDS, "preflight")
    return replace(
        seen,
        sources=seen.sources | typed.parse(answers["sources"], dict[str, Probe]),
        os_rehearsal=typed.parse(answers["os_packages"] | {"asked": names}, Rehearsal) if names else seen.os_rehearsal,
        engine_refusal=answers["engine"] if engine else seen.engine_refusal,
    )
