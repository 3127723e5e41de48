"""Sizes a declared flavor from what the Nodes report, or refuses it."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal

from .. import datafile
from ..cluster.state import Node, quantity
from ..model import Failure, Json, Problem, listing
from ..plan.mlu_plugin import HAMI
from ..settings import Settings
from ..vendors.cambricon import HAMI_KEY
from . import placement, workload
from .declared import Flavor

# What a Node's cards share of its CPU and memory. The rest is for DaemonSets.
SHARE = Decimal("0.75")


def absence(flavor: Flavor, cluster_name: str) -> Problem | None:
    """Why a flavor is rightly not on offer here."""
    if not flavor.enabled:
        return Problem("disabled", f"{flavor.name} is disabled", "it enabled", "set its enabled to true")
    if flavor.clusters and cluster_name not in flavor.clusters:
        found = f"{flavor.name} is offered in {listing(flavor.clusters)}, and this cluster is {cluster_name}"
        return Problem("scope", found, "this cluster among them", "add it to the flavor's clusters")
    return None


def resolve(flavor: Flavor, nodes: list[Node], settings: Settings, has_runtime_class: bool, is_default: bool) -> Json:
    """The flavor's entry in the catalog."""
    key = flavor.resource or _only_key(flavor, nodes, is_default)
    ascend, sliced = key.startswith("huawei.com/"), key.endswith(".smlu.vcore")
    by_volcano = settings.flavors_queues == "volcano"
    sizes = {"cpu": flavor.cpu, "memory": flavor.memory, "ephemeral-storage": flavor.storage}
    entry: Json = {
        "name": flavor.name,
        "resource": key,
        "cards": flavor.cards,
        "resources": {
            **{
                name: str(amount)
                for name, amount in {key: flavor.cards, **flavor.also, **({HAMI_KEY: 1} if sliced else {})}.items()
            },
            **{name: size for name, size in sizes.items() if size},
        },
        **{name: getattr(flavor, name) for name in ("selector", "regions", "zones", "tenants")},
        "runtime_class": "ascend" * (ascend and has_runtime_class),
        "scheduler": flavor.scheduler or ((settings.fleet.mlu_scheduler or HAMI) if sliced else "volcano" * by_volcano),
        "queues": settings.flavors_queues,
    }
    fitting = placement.fitting(workload.pod_spec(entry), nodes)
    if isinstance(fitting, Problem):
        raise Failure(fitting)
    _check_count(flavor, key, fitting)
    # The smallest Node decides, so that the flavor fits on each.
    cpu, memory = (
        min(quantity(node.allocatable[name]) * SHARE * flavor.cards / node.count(key) for node in fitting)
        for name in ("cpu", "memory")
    )
    entry["resources"] = {
        "cpu": f"{_down(cpu * 1000, 10)}m",
        "memory": f"{_down(memory / 2**20, 16)}Mi",
        **entry["resources"],
    }
    return entry


def _down(amount: Decimal, step: int) -> int:
    return max(step, int(amount) // step * step)


def _only_key(flavor: Flavor, nodes: list[Node], is_default: bool) -> str:
    keys = placement.offered([node for node in nodes if flavor.selector.items() <= node.labels.items()] or nodes)
    whole = [key for key, __ in sorted(keys.items(), key=lambda item: (-item[1], item[0])) if not _is_slice(key)]
    if len(whole) == 1 or (whole and is_default):
        return whole[0]
    found = f"the Nodes report {listing(sorted(keys)) or 'no card'}"
    raise Failure(
        Problem("resource-key", found, "exactly one kind of whole card", "give the flavor a resource, or a selector")
    )


def _is_slice(key: str) -> bool:
    return any(sign in key.partition("/")[2] for sign in ".-")


def _check_count(flavor: Flavor, key: str, nodes: Iterable[Node]) -> None:
    """Refused if any Node that it may land on does not allow it."""
    for node in nodes:
        product = node.labels.get("accelerator-type", "")
        allowed = datafile.load("card_counts").get(product) if key == "huawei.com/Ascend910" else None
        if key.startswith("huawei.com/Ascend") and _is_slice(key):
            product, allowed = "a virtual NPU", [1]
        if allowed and flavor.cards not in allowed:
            found = f"{product} on {node.name} does not allow {flavor.cards} per pod"
            raise Failure(
                Problem(
                    "card-count", found, f"one of {listing(allowed, 16)}", "change the flavor's cards, or its selector"
                )
            )
