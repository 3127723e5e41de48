"""Moves the DaemonSet pods that hold a node's cards off it, and lets them back."""

from __future__ import annotations

from .. import datafile
from ..cluster import marking, pods
from ..cluster.client import Kube
from ..cluster.read import read_node
from ..cluster.state import Workload
from ..model import Json, Problem, listing
from ..plan.labels import Marks
from .budget import Claim


def card_daemons(workloads: list[Workload], with_driver: bool = False) -> list[Workload]:
    keys = (
        [key for key, item in datafile.load("components").items() if item.get("per_node")]
        + ["mlu_plugin", "mlu_exporter"]
        + ["driver"] * with_driver
    )
    return [item for item in workloads if item.component in keys]


def close(kube: Kube, claim: Claim) -> None:
    """The claim already records the gate, so a run that dies here leaves the next one able to open it."""
    gate = Marks(**(claim.withdrawn or {}))
    marking.set_taint(kube, claim.node, present=True)
    if gate.labels:
        kube.patch(f"/api/v1/nodes/{claim.node}", {"metadata": {"labels": dict.fromkeys(gate.labels)}})
    if gate.devices:
        marking.close_rule(kube, claim.node)


def clear(kube: Kube, running: list[Json], daemons: list[Workload], holders: list[Json]) -> list[Problem]:
    left = [
        pod for pod in running if pods.belongs_to(pod, daemons) or pods.cards_of(pod) or pods.has_process(pod, holders)
    ]
    left = [pod for pod in left if pods.controller_of(pod) == "DaemonSet"]
    for pod in (pod for pod in left if "deletionTimestamp" not in pod["metadata"]):
        kube.delete(pods.path_of(pod))
    names = [f"pod {pods.name_of(pod)}" for pod in left] or [f"{item['name']} (PID {item['pid']})" for item in holders]
    fix = "stop it; a DaemonSet that tolerates every taint needs a node selector that this Node can leave"
    return [Problem("card-in-use", f"{listing(names)} is still on the cards", "nothing on them", fix)] if names else []


def restore(kube: Kube, claim: Claim | None, with_ours: bool = True, instead: Marks | None = None) -> bool:
    """`instead` holds labels whose value has changed since, so that no pod starts for the old one."""
    if not claim or claim.withdrawn is None:
        return False
    gate = Marks(**claim.withdrawn)
    left_out = [] if with_ours else read_node(kube, claim.node).record("labels").get("added", [])
    labels = {key: value for key, value in gate.labels.items() if key not in left_out}
    kube.patch(
        f"/api/v1/nodes/{claim.node}",
        {
            "metadata": {
                "labels": labels | {key: value for key, value in (instead or Marks()).labels.items() if key in labels}
            }
        },
    )
    if with_ours:
        marking.apply(kube, {claim.node: Marks(devices=gate.devices)})
    marking.set_taint(kube, claim.node, present=False)
    return True
