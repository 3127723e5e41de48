"""What goes wrong, and what a cluster's owner does, in the middle of a run's calls."""

import json

from plugins.plugin_utils.apply.slots import BUDGET_LEASE, PAUSE_LABEL
from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.kube import leases
from plugins.plugin_utils.kube.nodes import SKIP_LABEL
from plugins.plugin_utils.kube.records import MAINTENANCE_LABEL as CLAIM

from . import fleet
from .machine import app_of, is_validation
from .manifests import budget, path_of
from .objects import is_ready, labels_of
from .playbook import Playbook
from .promises import is_tainted, stays_on_its_node, why_unsafe
from .vendor import GATE, PLUGIN

# About what one node's maintenance adds up to, by the weights in `at_call`.
WEIGHT_OF_A_NODE = 28


class Faults:
    def __init__(self, world):
        self._world, self._random = world, world.random
        random = world.random
        # Few kinds in one history meet each other more often than all of them would.
        self._kinds = random.sample(KINDS, random.randint(1, 4))
        span = WEIGHT_OF_A_NODE * len(world.with_cards)
        self._due = sorted((random.uniform(0, span) for _ in range(random.choice((0, 1, 2, 3, 4, 6)))), reverse=True)
        self._weight = 0.0

    def stop(self):
        self._due = []

    def at_call(self, task, method, target):
        """Returns what becomes of this call, if a fault concerns it. Polls weigh little, as they are so many."""
        if not self._due:
            return None
        if task.keeps_lease:
            self._weight += 0.02
        elif method in ("GET", "READ") or target.endswith("reviews"):
            self._weight += 0.15
        else:
            self._weight += 3 if method == "CHANGE" else 0.6
        if self._weight < self._due[-1]:
            return None
        self._due.pop()
        world, kind = self._world, self._random.choice(self._kinds)
        at_work = task.host and self._random.random() < 0.7
        machine = world.machines[task.host if at_work else self._random.choice(list(world.machines))]
        world.counts[f"event: {kind.__name__}"] += 1
        world.note(f"EVENT {kind.__name__} ({machine.node_name}), as {task} calls {method} {target.split('/', 3)[-1]}")
        return kind(world, task, machine)


def _soon(world, action, *arguments):
    """Now, or while the call is still at work."""
    if world.random.random() < 0.6:
        action(*arguments)
    else:
        world.clock.after(world.random.uniform(0, 12), action, *arguments)


def _later(world, action, *arguments):
    world.clock.after(world.random.choice((2, 10, 40, 120)), action, *arguments)


def kill_playbook(world, task, machine):
    _soon(world, task.playbook.kill, False)


def kill_everything(world, task, machine):
    _soon(world, task.playbook.kill, True)


def stall(world, task, machine):
    task.playbook.stall(world.random.choice((10, 45, 100)))


def lost_answer(world, task, machine):
    return "lost answer"


def conflict(world, task, machine):
    """Somebody else's write makes the next one that rests on an earlier reading get 409."""
    world.mark_node(machine.node_name, annotations={"other.test/seen": str(world.store.version)})


def too_many_requests(world, task, machine):
    return 429


def server_error(world, task, machine):
    return 500


def api_outage(world, task, machine):
    world.api_down_until = world.clock.now() + world.random.choice((5, 40, 100))


def rights_are_revoked(world, task, machine):
    world.forbidden_until = world.clock.now() + world.random.choice((1, 10, 100))


def registry_outage(world, task, machine):
    world.registry_down_until = world.clock.now() + world.random.choice((20, 100))


def _lease_of(world, machine):
    leases_by_key = world.store.tables["Lease"]
    return leases_by_key.get(f"kube-system/{BUDGET_LEASE}") or leases_by_key.get(
        f"kube-system/{leases.name_for(machine.node_name)}"
    )


def lease_deleted(world, task, machine):
    if lease := _lease_of(world, machine):
        world.delete(lease)


def lease_taken(world, task, machine):
    if lease := _lease_of(world, machine):
        world.patch(f"{leases.LEASES}/{lease['metadata']['name']}", {"spec": {"holderIdentity": "another run"}})


def node_dies(world, task, machine):
    _soon(world, machine.power_off)


def node_is_rebooted(world, task, machine):
    _soon(world, machine.reboot, world.random.choice((10, 70)))


def link_is_lost(world, task, machine):
    def cut():
        machine.link_down_until = world.clock.now() + world.random.choice((5, 50, 400))

    _soon(world, cut)


def slow_flash(world, task, machine):
    machine.flash_seconds = 150


def cordon(world, task, machine):
    _soon(world, world.cluster.cordon, machine.node_name)


def uncordon(world, task, machine):
    _soon(world, world.cluster.uncordon, machine.node_name)


def uncordon_and_cordon(world, task, machine):
    world.cluster.uncordon(machine.node_name)
    _soon(world, world.cluster.cordon, machine.node_name)


def owner_drains(world, task, machine):
    """As `kubectl drain --ignore-daemonsets`, with one try for each pod."""
    world.cluster.cordon(machine.node_name)
    for pod in world.store.find("Pod", "node", machine.node_name):
        if not (why_unsafe(pod) or stays_on_its_node(pod)):
            eviction = {"metadata": {"name": pod["metadata"]["name"]}}
            world.cluster.api.request("POST", f"{path_of(pod)}/eviction", body=eviction, who="administrator")


def _set_taint(world, machine, key, effect=None):
    if machine.node:
        others = [taint for taint in machine.node["spec"].get("taints", ()) if taint["key"] != key]
        own = [{"key": key, "effect": effect}] if effect else []
        world.patch(path_of(machine.node), {"spec": {"taints": others + own}})


def node_is_tainted(world, task, machine):
    _set_taint(world, machine, "other.test/repair", world.random.choice(("NoSchedule", "NoExecute")))
    _later(world, _set_taint, world, machine, "other.test/repair")


def our_taint_is_removed(world, task, machine):
    if is_tainted(machine.node):
        _set_taint(world, machine, CLAIM)


def our_label_is_removed(world, task, machine):
    world.mark_node(machine.node_name, labels={CLAIM: None})


def gate_is_opened(world, task, machine):
    """As a tool does that keeps the Nodes' labels as they are in git."""
    if machine.has_cards:
        world.mark_node(machine.node_name, labels=GATE)


def gate_is_closed(world, task, machine):
    world.mark_node(machine.node_name, labels=dict.fromkeys(GATE))


def set_pause(world, value):
    world.patch("/api/v1/namespaces/kube-system", {"metadata": {"labels": {PAUSE_LABEL: value}}})


def pause(world, task, machine):
    set_pause(world, "true")
    _later(world, set_pause, world, None)


def skip(world, task, machine):
    world.mark_node(machine.node_name, labels={SKIP_LABEL: "true"})
    _later(world, lambda: world.mark_node(machine.node_name, labels={SKIP_LABEL: None}))


def node_is_made_anew(world, task, machine):
    def join():
        if machine.powered and not machine.node:
            machine.join_cluster()

    if machine.node:
        world.delete(machine.node)
        world.clock.after(world.random.choice((0, 5, 60)), join)


def node_joins(world, task, machine):
    fleet.add_plain_worker(world, f"late{len(world.machines)}")


def site_yml_starts(world, task, machine):
    """As a scheduled job does, whatever else is running."""
    name = f"run{len(world.playbooks) + 1}"
    world.playbooks.append(Playbook(world, name, Goal.PROVISION, task.playbook.settings, task.playbook.hosts, 5))


def stored_claim(machine):
    return machine.node and machine.node["metadata"].get("annotations", {}).get(CLAIM)


def claim_removed(world, task, machine):
    world.mark_node(machine.node_name, annotations={CLAIM: None})


def claim_damaged(world, task, machine):
    if stored_claim(machine):
        text = world.random.choice(("{", "[]", '{"format": 2}', '{"chip": 7}'))
        world.mark_node(machine.node_name, annotations={CLAIM: text})


def claim_gets_a_new_key(world, task, machine):
    if "holder" in (text := stored_claim(machine) or ""):
        world.mark_node(machine.node_name, annotations={CLAIM: json.dumps(json.loads(text) | {"later": 1})})


def workload_arrives(world, task, machine):
    if machine.has_cards:
        _soon(world, world.random.choice(fleet.WORKLOADS), world, machine)


def _users_pod(world):
    pods = [pod for pod in world.store.tables["Pod"].values() if app_of(pod) not in ("", PLUGIN) and is_ready(pod)]
    return world.random.choice(pods) if pods else None


def pod_is_deleted(world, task, machine):
    if pod := _users_pod(world):
        world.delete(pod)


def plugin_or_validation_pod_is_deleted(world, task, machine):
    def delete():
        for pod in world.store.find("Pod", "node", machine.node_name):
            if app_of(pod) == PLUGIN or is_validation(pod):
                world.delete(pod)

    _soon(world, delete)


def plugin_is_reinstalled(world, task, machine):
    if plugin := world.store.tables["DaemonSet"].get(f"kube-system/{PLUGIN}"):
        world.delete(plugin)
        _later(world, fleet.add_plugin, world, plugin["spec"]["template"]["spec"]["tolerations"])


def consent_is_withdrawn(world, task, machine):
    for pod in world.store.find("Pod", "node", machine.node_name):
        if fleet.CONSENT.items() <= labels_of(pod).items():
            world.patch(path_of(pod), {"metadata": {"labels": dict.fromkeys(fleet.CONSENT)}})


def budget_comes_or_goes(world, task, machine):
    if deployments := world.store.find("Deployment", "namespace", "default"):
        name = world.random.choice(deployments)["metadata"]["name"]
        if existing := world.store.tables["PodDisruptionBudget"].get(f"default/{name}"):
            world.delete(existing)
        else:
            world.cluster.create(budget(name, maxUnavailable=world.random.randint(0, 1)))


def pod_turns_unready(world, task, machine):
    if pod := _users_pod(world):
        kubelet = world.machines[pod["spec"]["nodeName"]]
        kubelet.set_ready(pod, False)
        _later(world, kubelet.set_ready, pod, True)


def workload_is_scaled(world, task, machine):
    if deployments := world.store.find("Deployment", "namespace", "default"):
        path = f"/apis/apps/v1/namespaces/default/deployments/{world.random.choice(deployments)['metadata']['name']}"
        world.patch(path, {"spec": {"replicas": world.random.randint(0, 4)}})


KINDS = (
    *(kill_playbook, kill_everything, stall, lost_answer, workload_arrives, uncordon) * 3,
    conflict,
    too_many_requests,
    server_error,
    api_outage,
    lease_deleted,
    lease_taken,
    node_dies,
    node_is_rebooted,
    link_is_lost,
    slow_flash,
    cordon,
    uncordon_and_cordon,
    pause,
    skip,
    node_is_made_anew,
    claim_removed,
    claim_damaged,
    claim_gets_a_new_key,
    pod_is_deleted,
    pod_turns_unready,
    workload_is_scaled,
    rights_are_revoked,
    registry_outage,
    owner_drains,
    node_is_tainted,
    our_taint_is_removed,
    our_label_is_removed,
    gate_is_opened,
    gate_is_closed,
    node_joins,
    site_yml_starts,
    plugin_or_validation_pod_is_deleted,
    plugin_is_reinstalled,
    consent_is_withdrawn,
    budget_comes_or_goes,
)
