"""After the faults: the owner removes what rightly blocks a run, and the fleet must end as it was asked to."""

import math

from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.core.names import PREFIX
from plugins.plugin_utils.kube.nodes import SKIP_LABEL

from . import fleet
from .faults import set_pause
from .objects import controller_of, labels_of
from .promises import MAINTENANCE, BrokenPromise, claim_of, is_cordoned
from .vendor import CARD, CHIPS, OLD

# Longer than any event takes to end by itself, and than a failed pod takes to be replaced.
SETTLE_SECONDS = 450


def clear_the_way(world):
    """Nothing here touches a cordon, a taint or a readable claim that a run can still tell to be its own."""
    clock, tables = world.clock, world.store.tables
    clock.run(clock.now() + 130)
    set_pause(world, None)
    for name, machine in world.machines.items():
        machine.held_after_boot, machine.held_until, machine.flash_seconds = 0, -math.inf, 6
        if name in world.promises.deleted_nodes | world.promises.lost_claims:
            _repair_by_hand(machine)
        machine.power_on()
        machine.remove_static_pods()
        if not machine.node:
            machine.join_cluster()
        damaged = {MAINTENANCE: None} if "holder" not in (claim_of(machine.node) or "holder") else {}
        world.mark_node(name, labels={SKIP_LABEL: None}, annotations=damaged)
        if name in world.promises.lost_claims or name not in world.promises.our_cordons:
            world.cluster.uncordon(name)
    for item in [*tables["Job"].values(), *filter(_blocks_a_drain, tables["Deployment"].values())]:
        world.delete(item)
    for pod in [pod for pod in tables["Pod"].values() if not controller_of(pod)]:
        world.delete(pod)
    for item in [item for item in tables["PodDisruptionBudget"].values() if _allows_nothing(world, item)]:
        world.delete(item)
    for pod in world.store.find("Pod", "label", "app", fleet.STORAGE):
        if machine := world.machines.get(pod["spec"].get("nodeName")):
            machine.set_ready(pod, True)
    fleet.add_plain_worker(world, "spare")
    clock.run(clock.now() + SETTLE_SECONDS)
    world.note("the faults are over, and the owner has cleared the way")


def _repair_by_hand(machine):
    """With the claim gone, nothing says that a run made this node ill, and an ill node is not upgraded."""
    if machine.has_defect(machine.installed, "loses a chip"):
        machine.power_off()
        machine.installed = machine.flashed = OLD
        machine.records = {"driver": {"ours": True, "flashed": OLD}}


def _blocks_a_drain(deployment):
    spec = deployment["spec"]["template"]["spec"]
    return "volumes" in spec or "tolerations" in spec


def _allows_nothing(world, budget):
    deployment = world.store.tables["Deployment"].get(f"default/{budget['metadata']['name']}")
    spec = budget["spec"]
    return deployment and (
        spec.get("maxUnavailable") == 0 or spec.get("minAvailable") == deployment["spec"]["replicas"]
    )


def check_converged(world, playbook, versions):
    """`versions` has, by node, the drivers that it may run."""
    if not playbook.result["ok"]:
        raise BrokenPromise("convergence", f"{playbook.name} is not green")
    world.clock.run(world.clock.now() + 5)
    for machine in world.with_cards:
        node, name = machine.node, machine.node_name
        wrong = {
            "is cordoned": is_cordoned(node),
            "is tainted": any(taint["key"].startswith(PREFIX) for taint in node["spec"].get("taints", ())),
            "has a claim": claim_of(node) or MAINTENANCE in labels_of(node),
            f"runs driver {machine.running!r}": machine.running not in versions[name],
            "has an install that is not live": machine.installed != machine.running or machine.records.get("install"),
        }
        if playbook.goal is Goal.UNINSTALL:
            wrong["keeps our records"] = machine.records or machine.packages
        else:
            wrong[f"runs firmware {machine.firmware}"] = not machine.virtual and machine.firmware != machine.running
            wrong["does not offer its cards"] = node["status"]["allocatable"].get(CARD) != str(CHIPS)
        if found := [text for text, applies in wrong.items() if applies]:
            raise BrokenPromise("convergence", f"{name} {' and '.join(found)}")
