"""Sorts a node's pods and processes into what may be evicted, what stays, and what must not be lost."""

from __future__ import annotations

from dataclasses import dataclass, field

from .. import selectors
from ..cluster import pods
from ..cluster.client import Kube, KubeError
from ..cluster.state import Workload, is_ours
from ..model import Json, Problem, listing

# These run the provisioning itself. Evicted from the only node that they fit, they could never bring it back.
STAYING_COMPONENTS = ("nfd", "operator")


@dataclass
class Occupants:
    evictable: list[Json] = field(default_factory=list)
    # Pods whose loss could not be undone, with the reason.
    precious: dict[str, str] = field(default_factory=dict)
    # DaemonSet pods that a PodDisruptionBudget covers, such as storage.
    guarded: list[str] = field(default_factory=list)

    @property
    def idle(self) -> bool:
        return not (self.evictable or self.precious or self.guarded)


def survey(
    running: list[Json], budgets: list[Json], workloads: list[Workload], holders: list[Json], consent: str
) -> Occupants:
    found = Occupants()
    allowed = selectors.parse(consent) if consent else None
    staying = [
        item
        for item in workloads
        if item.component in STAYING_COMPONENTS or (item.component and item.kind == "DaemonSet")
    ]
    for pod in running:
        controller = pods.controller_of(pod)
        # A vendor's daemon opens the devices to watch them, and is moved away later. It never requests one.
        vendors_daemon = controller == "DaemonSet" and pods.belongs_to(pod, staying)
        holds_card = pods.cards_of(pod) or (pods.has_process(pod, holders) and not vendors_daemon)
        if not holds_card and (controller == "Node" or pods.belongs_to(pod, staying)):
            continue
        reasons = {
            "holds a card": holds_card,
            "has no controller": not controller,
            "has local data": controller != "DaemonSet"
            and any("emptyDir" in item for item in pod["spec"].get("volumes", [])),
        }
        reason = " and ".join(text for text, applies in reasons.items() if applies)
        # Nobody's consent can evict a static pod.
        consented = controller != "Node" and (is_ours(pod) or selectors.matches(allowed, pods.labels_of(pod)))
        if reason and not consented:
            found.precious[pods.name_of(pod)] = reason
        elif controller != "DaemonSet":
            found.evictable.append(pod)
        elif covering(pod, budgets):
            found.guarded.append(pods.name_of(pod))
    return found


def covering(pod: Json, budgets: list[Json]) -> list[Json]:
    return [
        budget
        for budget in budgets
        if budget["metadata"]["namespace"] == pod["metadata"]["namespace"]
        and selectors.matches(budget["spec"].get("selector"), pods.labels_of(pod))
    ]


def never_allows(budget: Json) -> bool:
    """Even with every pod healthy, none may go."""
    status = budget.get("status", {})
    return bool(status.get("desiredHealthy", 0) >= status.get("expectedPods", 0) > 0)


def work_at_risk(occupants: Occupants, holders: list[Json], containers: list[str]) -> list[Problem]:
    problems = []
    if occupants.precious:
        found = listing(f"pod {name} {reason}" for name, reason in occupants.precious.items())
        fix = "let it finish and run again, or allow its eviction with npu_evict_selector"
        problems.append(Problem("pods-in-the-way", found, "no work that an eviction would lose", fix))
    outsiders = [f"{item['name']} (PID {item['pid']})" for item in holders if not item["in_pod"]]
    if outsiders:
        found = f"{listing(outsiders)} holds a card outside Kubernetes"
        problems.append(
            Problem("card-in-use", found, "no process on the cards", "let it finish or stop it, and run again")
        )
    if containers:
        fix = "stop them, or set npu_stop_containers=true"
        problems.append(
            Problem("containers", f"containers {listing(containers)} run", "none, as a reboot stops them", fix)
        )
    return problems


def evict(kube: Kube, evictable: list[Json]) -> list[Problem]:
    """Ask each pod to leave, within its PodDisruptionBudget. What is still there comes back as problems."""
    problems = []
    for pod in evictable:
        problem = Problem("draining", f"pod {pods.name_of(pod)} is still stopping", "it gone", "look at its finalizers")
        try:
            if "deletionTimestamp" not in pod["metadata"]:
                metadata = {key: pod["metadata"][key] for key in ("name", "namespace")}
                kube.create(
                    f"{pods.path_of(pod)}/eviction",
                    {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata},
                )
        except KubeError as error:
            if error.status == 429:
                found = f"a PodDisruptionBudget refuses to let pod {pods.name_of(pod)} go"
                problem = Problem(
                    "disruption-budget", found, "room in it", "add a replica elsewhere or relax it, and run again"
                )
            elif error.status != 404:
                raise
        problems.append(problem)
    return problems
