"""What is tried on a node before its cordon. The cluster's side is in place by now, so less must be foreseen."""

from contextlib import suppress
from dataclasses import replace

from ..core.errors import Failure, ProvisionError
from ..core.steps import Phase, Tag
from ..host import health, proof
from ..host.work import Work
from ..kube import dry_run
from ..kube.cluster import Cluster, read_namespaces
from ..kube.nodes import Node
from ..kube.pods import read_pods
from ..steps import images, validation_pod, verify
from ..steps.daemons import Daemons

# After that, the kubelet may have removed an image that no pod uses.
IMAGES_STAY_SECONDS = 600


def take(work: Work) -> None:
    """Raises if the node could not verify after its change."""
    if not (work.progress.node and work.progress.plan.daemons):
        return
    daemons = _daemons(work)
    kube, node = work.kube, daemons.node
    problems = daemons.obstacles()
    if new := [item for item in daemons.to_start if not item.ready]:
        cluster = Cluster(namespaces=read_namespaces(kube))
        problems += [problem for item in new for problem in dry_run.try_pods_of(kube, item, cluster) or []]
    if problems:
        raise Failure(*problems)
    # Its kubelet may be what the steps repair.
    if node.ready:
        if work.waiter.clock() - work.progress.pulled_at > IMAGES_STAY_SECONDS:
            images.pull(work, images.missing(daemons))
        _prove_as_it_is(work, node)


def pull_ahead(work: Work) -> None:
    """While the node waits, so that its turn is not spent on that. `take` meets again whatever fails here."""
    with suppress(ProvisionError):
        if (daemons := _daemons(work)).node.ready and not daemons.node.claim:
            images.pull(work, images.missing(daemons))
            work.progress.pulled_at = work.waiter.clock()


def _daemons(work: Work) -> Daemons:
    node = work.node()
    workloads = work.seen.vendor.foresee_daemons(work.kube, work.choices, work.cluster.workloads(), [])
    return Daemons(work.seen, node, work.progress.plan, workloads, read_pods(work.kube, node.name))


def _prove_as_it_is(work: Work, node: Node) -> None:
    """Otherwise a pod that never worked here would pass for evidence against the new release."""
    seen, plan = work.seen, work.progress.plan
    is_proven = proof.holds(seen, node) and node.proof and node.proof.image == validation_pod.image_of(seen.settings)
    makes_pods_work = any(step.traits.tag in (Tag.RUNTIME, Tag.MODE) for step in plan.during(Phase.CHANGE))
    if is_proven or makes_pods_work or not (plan.rollback and verify.runs_pod(plan)):
        return
    if not (health.problems(seen, node) or proof.offers_wrongly(seen, node)):
        try:
            verify.run_pods(work)
        except Failure as failure:
            if proof.holds(seen, node):
                # These versions have worked in this boot, so another release would not help.
                before = (replace(item, found=f"before any change, {item.found}") for item in failure.problems)
                raise Failure(*before) from failure
            work.waiter.say(f"the validation pod fails even before the change: {failure.problems[0].found}")
            plan.before = replace(plan.before, pod_fails=True)
