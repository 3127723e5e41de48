"""The fleet and the workloads that a seed chooses."""

import math

from plugins.plugin_utils.core.names import PREFIX
from plugins.plugin_utils.kube.records import AddedLabels, Proof
from plugins.plugin_utils.steps.validation_pod import DEFAULT_IMAGE

from .cluster import CONTROL_PLANE
from .kubelet import Behaviour
from .machine import DEFECTS, Machine
from .manifests import budget, pod, pod_spec, workload
from .placement import affinity_to
from .vendor import CARD, CHIP, CHIPS, GATE, OLD, PLUGIN

# The label by which a user may consent to a pod's eviction.
CONSENT = {"evict": "yes"}
STORAGE, SPANNING = "storage", "spanning"
TOLERATES_ALL = [{"operator": "Exists"}]
SCRATCH = [{"name": "scratch", "emptyDir": {}}]
# The fewest and the most nodes with cards, and how many of 1,000 fleets have that size.
SIZES = {(1, 1): 280, (2, 2): 460, (3, 4): 245, (5, 8): 13, (9, 30): 1.8, (31, 200): 0.2}


def build(world, share_of_new_nodes):
    random = world.random
    size = random.randint(*random.choices(list(SIZES), list(SIZES.values()))[0])
    control_plane = random.choice((0, 0, 0, 1, 2, 3))
    world.defect = random.choice(DEFECTS) if random.random() < 0.15 else ""
    for number in range(size):
        machine = Machine(world, f"n{number}", True, number < control_plane, virtual=random.random() < 0.15)
        add_machine(world, machine, provisioned=random.random() >= share_of_new_nodes)
    for number in range(random.choice((0, 1, 1, 2))):
        add_machine(world, Machine(world, f"master{number}", False, control_plane=True))
    if random.random() < 0.6:
        add_plain_worker(world, "plain")
    world.inventory = [name for name, item in world.machines.items() if item.has_cards or random.random() < 0.3]
    if random.random() < 0.15:
        world.with_cards[0].held_after_boot = 30
    tolerations = random.choice((TOLERATES_ALL, [{"key": CONTROL_PLANE, "operator": "Exists"}]))
    add_plugin(world, tolerations)
    world.clock.run(3)
    kinds = random.choices(WORKLOADS, k=random.choice((0, 1, 1, 2, 3)))
    for kind in kinds:
        kind(world, random.choice(world.with_cards))
    world.clock.run(20)
    _break_beforehand(world)
    described = (f"{item.node_name} ({item.installed or 'new'})" for item in world.with_cards[:8])
    world.note(f"{size} nodes with cards, {min(control_plane, size)} in the control plane: {', '.join(described)}")
    world.note(f"workloads: {', '.join(kind.__name__ for kind in kinds) or 'none'}; defect: {world.defect or 'none'}")
    world.counts.update(f"workload: {kind.__name__}" for kind in kinds)
    world.counts[f"release: {world.defect or 'good'}"] += 1
    world.counts["fleet: {} to {} nodes".format(*next(pair for pair in SIZES if size <= pair[1]))] += 1


def _break_beforehand(world):
    """Not everything is well when a run starts."""
    random = world.random
    masters = [machine for machine in world.machines.values() if machine.control_plane and not machine.has_cards]
    if masters and random.random() < 0.15:
        masters[0].power_off()
        world.cluster.lifecycle.mark_unreachable(masters[0].node_name)
        world.note(f"{masters[0].node_name} is down")
    if (pods := world.store.find("Pod", "label", "app", STORAGE)) and random.random() < 0.3:
        replica = random.choice(pods)
        world.machines[replica["spec"]["nodeName"]].set_ready(replica, False)
        world.note(f"the storage on {replica['spec']['nodeName']} is not ready")


def add_plugin(world, tolerations):
    plugin = pod_spec(container={"image": f"toy.test/{PLUGIN}:1"}, nodeSelector=GATE, tolerations=tolerations)
    world.cluster.create(workload("DaemonSet", PLUGIN, "kube-system", plugin))


def add_plain_worker(world, name):
    add_machine(world, Machine(world, name, False))


def add_machine(world, machine, provisioned=False, share_of_old_proofs=0.2):
    world.machines[machine.node_name] = machine
    if not provisioned:
        machine.join_cluster()
        return
    machine.installed = machine.running = machine.flashed = machine.firmware = OLD
    machine.records["driver"] = {"ours": True, "flashed": OLD}
    labels = GATE | {f"{PREFIX}chip": CHIP, f"{PREFIX}product": "Toy"}
    # An earlier release's proof does not name its image.
    image = DEFAULT_IMAGE if world.random.random() < 1 - share_of_old_proofs else ""
    machine.images = [{"names": [image]}] if image else []
    proof = Proof(machine.boot_id, CHIP, world.chips, {CARD: world.chips}, OLD, OLD, "", image)
    machine.join_cluster(labels, proof.annotation() | AddedLabels(sorted(labels)).annotation())


def _name(world, stem, behaviour=None):
    name = f"{stem}{len(world.behaviours)}"
    world.behaviours[name] = behaviour or Behaviour(ready_after=world.random.choice((0, 0, 5)))
    return name


def _create(world, manifest):
    """Now and then, the user has given the pods the label of consent."""
    if world.random.random() < 0.25:
        template = manifest["spec"].get("template", manifest)
        template["metadata"]["labels"] = template["metadata"]["labels"] | CONSENT
    world.cluster.create(manifest)


def _ends_or_not(world):
    return Behaviour(exit_after=world.random.choice((10, 30, 45, math.inf)))


def replicas(world, machine):
    kind = world.random.choice(("Deployment", "Deployment", "StatefulSet"))
    _create(world, workload(kind, _name(world, "web"), replicas=world.random.randint(1, 3)))


def replicas_under_a_budget(world, machine):
    name = _name(world, "api")
    world.cluster.create(workload("Deployment", name, replicas=world.random.randint(2, 3)))
    rule = world.random.choice(({"minAvailable": 1}, {"maxUnavailable": 1}, {"maxUnavailable": 0}))
    world.cluster.create(budget(name, **rule))


def slow_replicas(world, machine):
    """Their grace period is longer than the drain's timeout."""
    name = _name(world, "slow", Behaviour(stop_seconds=50))
    world.cluster.create(workload("Deployment", name, pod=pod_spec(terminationGracePeriodSeconds=60), replicas=2))


def replicas_that_tolerate_the_cordon(world, machine):
    spec = pod_spec(tolerations=TOLERATES_ALL)
    world.cluster.create(workload("Deployment", _name(world, "sticky"), pod=spec, replicas=2))


def storage(world, machine):
    if f"default/{STORAGE}" not in world.store.tables["DaemonSet"]:
        world.behaviours[STORAGE] = Behaviour(ready_after=world.random.choice((0, 12)))
        world.cluster.create(workload("DaemonSet", STORAGE, pod=pod_spec(tolerations=TOLERATES_ALL)))
        world.cluster.create(budget(STORAGE, maxUnavailable=1))


def job(world, machine):
    spec = pod_spec(affinity=affinity_to(machine.node_name))
    _create(world, workload("Job", _name(world, "launcher", _ends_or_not(world)), pod=spec, backoffLimit=0))


def job_with_cards(world, machine):
    spec = pod_spec({CARD: world.random.randint(1, CHIPS)}, affinity=affinity_to(machine.node_name))
    _create(world, workload("Job", _name(world, "train", _ends_or_not(world)), pod=spec, backoffLimit=0))


def job_across_nodes(world, machine):
    """It starts again wherever its pods fit."""
    name, count = _name(world, SPANNING, _ends_or_not(world)), world.random.randint(2, 3)
    _create(
        world, workload("Job", name, pod=pod_spec({CARD: CHIPS}), parallelism=count, completions=count, backoffLimit=9)
    )


def job_that_takes_every_card(world, machine):
    """It lands as soon as the cards are offered, so it can leave none for the validation pod."""
    spec = pod_spec({CARD: CHIPS}, affinity=affinity_to(machine.node_name), tolerations=TOLERATES_ALL)
    name = _name(world, "greedy", Behaviour(exit_after=25))
    world.cluster.create(workload("Job", name, pod=spec, backoffLimit=0))


def bare_pod(world, machine):
    """It names its node, so no cordon keeps it away."""
    name = _name(world, "bare", _ends_or_not(world))
    _create(world, pod(name, nodeName=machine.node_name, restartPolicy="Never"))


def local_data(world, machine):
    _create(world, workload("Deployment", _name(world, "cache"), pod=pod_spec(volumes=SCRATCH)))


def static_pod(world, machine):
    limits = {CARD: 1} if machine.running and world.random.random() < 0.5 else None
    if machine.node:
        machine.add_static_pod(pod(_name(world, "static"), limits=limits))


def named_like_the_plugin(world, machine):
    spec = pod_spec({CARD: 1}, volumes=SCRATCH)
    world.cluster.create(workload("Deployment", _name(world, f"{PLUGIN}-llm"), "kube-system", spec))


def process_on_the_cards(world, machine):
    machine.hold_cards(world.random.choice((15, 40, 100)))


WORKLOADS = (
    *(replicas, replicas_under_a_budget, storage) * 2,
    slow_replicas,
    replicas_that_tolerate_the_cordon,
    job,
    job_with_cards,
    job_across_nodes,
    job_that_takes_every_card,
    bare_pod,
    local_data,
    static_pod,
    named_like_the_plugin,
    process_on_the_cards,
)
