"""What a draft plan still has to ask: whether its packages can be had, and are whole."""

from dataclasses import asdict, dataclass, replace
from functools import partial

from ...module_utils.system import rehearsal
from ..config.run import Run
from ..core import typed
from ..core.errors import ProvisionError
from ..core.findings import Problem
from ..core.steps import Plan
from ..host.extension import ClusterLink
from ..host.fleet import FleetPlan
from ..host.link import DOWNLOAD_SECONDS, Link
from ..host.observation import Observation, Probe, Rehearsal
from ..kube import pull_secrets, rights
from ..kube.budgets import read_budgets
from ..kube.cluster import Cluster
from ..kube.pods import read_pods_by_node
from ..steps.drain import TakeSlot
from ..steps.packages import Delivery, StagePackages
from ..steps.system_packages import InstallSystemPackages


@dataclass(frozen=True)
class OpenQuestions:
    system_packages: InstallSystemPackages | None
    packages: list[Delivery]

    def __bool__(self) -> bool:
        return bool(self.system_packages or self.packages)


def open_questions(seen: Observation, draft: Plan) -> OpenQuestions:
    """Empty once everything that the plan rests on has been looked at."""
    system, staging = draft.find(InstallSystemPackages), draft.find(StagePackages)
    return OpenQuestions(
        system if system and set(system.names) - set(seen.os_rehearsal.asked) else None,
        [item for item in (staging.packages if staging else []) if item.source and item.source not in seen.sources],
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
    route = seen.settings.route
    call = partial(rehearsal.rehearse, names=names, archive=archive, packages=packages, route=route, keep=keep)
    answers = link.call(call, DOWNLOAD_SECONDS, "preflight")
    return replace(
        seen,
        sources=seen.sources | typed.parse(answers["sources"], dict[str, Probe]),
        os_rehearsal=typed.parse(answers["os_packages"] | {"asked": names}, Rehearsal) if names else seen.os_rehearsal,
    )


def look_closer(link: ClusterLink, cluster: Cluster, draft: FleetPlan, run: Run) -> tuple[Cluster, list[Problem]]:
    """Read what only a plan with steps needs: our rights, and the pods that a drain will meet."""
    kube, plans = link.kube, [draft.cluster, *draft.nodes.values()]
    problems = rights.missing(kube, link.settings, (step for plan in plans for step in plan.steps))
    try:
        if draining := [draft.node_names[host] for host, plan in draft.nodes.items() if plan.has(TakeSlot)]:
            cluster = replace(cluster, pods=read_pods_by_node(kube, draining), budgets=read_budgets(kube))
        if run.uninstalling and rights.allowed(kube, "list", "secrets"):
            cluster = replace(cluster, copied_secrets=pull_secrets.copies(kube, cluster.workloads))
    except ProvisionError as error:
        problems += error.problems
    return cluster, problems
