"""Says why no Node takes a pod, by narrowing the Nodes one cause at a time."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import get_close_matches

from ...core.findings import Problem, listing
from ...core.names import Json
from ...kube import scheduling
from ...kube.nodes import Node
from ...kube.pods import Pod, requests_of
from ...kube.quantity import quantity
from .cards import is_card, is_for_scheduler, offered
from .workload import REGION, ZONE


@dataclass
class Usage:
    """What the pods on one Node have set aside, and which of them hold cards."""

    amounts: defaultdict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    holders: list[str] = field(default_factory=list)

    def add(self, pod: Pod) -> None:
        for key, amount in pod.requests.items():
            self.amounts[key] += amount
        if any(amount and is_card(key) for key, amount in pod.requests.items()):
            self.holders.append(str(pod))


def fitting(spec: Json, nodes: list[Node]) -> list[Node] | Problem:
    """The Nodes that could hold the pod if they were empty and untainted."""
    requests = requests_of(spec)
    for key in filter(is_card, requests):
        enough = [node for node in nodes if node.count(key) >= requests[key]]
        if not enough:
            return _too_few(key, int(requests[key]), nodes)
        nodes = enough
    for code, wanted in _constraints(spec.get("nodeSelector") or {}, scheduling.required_terms(spec)):
        matching = [node for node in nodes if any(scheduling.matches(term, node.name, node.labels) for term in wanted)]
        if not matching:
            found = f"none of the Nodes with enough cards ({listing(node.name for node in nodes)}) matches"
            fix = "widen the zones and regions" if code == "scope" else "correct the selector, or label a Node"
            return Problem(code, found, " or ".join(map(_words, wanted)), fix)
        nodes = matching
    for key in ("cpu", "memory", "ephemeral-storage"):
        nodes = [node for node in nodes if quantity(node.allocatable.get(key, 0)) >= requests.get(key, 0)]
        if not nodes:
            return Problem(
                "too-large", f"no Node with these cards has that much {key}", "it on one Node", f"ask for less {key}"
            )
    return nodes


def _too_few(key: str, count: int, nodes: list[Node]) -> Problem:
    reported, needed = offered(nodes), f"{count} {key} on one Node"
    slices = [name for name in reported if name.startswith((f"{key}-", f"{key}."))]
    withheld = [node.name for node in nodes if int(quantity(node.capacity.get(key, 0))) >= count]
    if slices and (key not in reported or not withheld):
        return Problem(
            "virtualized",
            f"the cards are offered as {listing(slices)}",
            needed,
            "ask for a slice, or undo the virtualization",
        )
    if withheld:
        found = (
            f"{listing(withheld)} has the cards, and its plugin withholds some as unhealthy or held by something else"
        )
        return Problem(
            "cards-withheld", found, needed, "run verify.yml on that host, which names the chip or the process"
        )
    if key not in reported:
        close = get_close_matches(key, list(reported), 1)
        fix = f"use {close[0]}" if close else "run site.yml"
        return Problem(
            "resource-key",
            f"no Node reports {key}; they report {listing(reported) or 'no card'}",
            "a key that a Node reports",
            fix,
        )
    most = max(node.count(key) for node in nodes)
    found = f"the most on one Node is {most}, of {reported[key]} in the cluster"
    return Problem("card-count", found, needed, "ask for fewer, as a pod cannot span Nodes")


def _constraints(selector: Json, terms: list[Json]) -> list[tuple[str, list[Json]]]:
    single = [
        [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}] for key, value in selector.items()
    ]
    return [("scope" if _names_a_place(wanted) else "labels", wanted) for wanted in [*single, *filter(None, [terms])]]


def _names_a_place(terms: list[Json]) -> bool:
    return any(item["key"] in (ZONE, REGION) for term in terms for item in term.get("matchExpressions", []))


def _words(term: Json) -> str:
    expressions = term.get("matchExpressions", []) + term.get("matchFields", [])
    return " and ".join(
        f"{item['key']} {item['operator']} {listing(item.get('values', []))}".strip() for item in expressions
    )


def obstacle(spec: Json, nodes: list[Node], usage: dict[str, Usage]) -> Problem | None:
    """Why the pod cannot be placed now."""
    candidates = fitting(spec, nodes)
    if isinstance(candidates, Problem):
        return candidates
    tolerations = spec.get("tolerations") or []
    taints = {
        node.name: [item["key"] for item in node.taints if not scheduling.is_tolerated(item, tolerations)]
        for node in candidates
    }
    open_nodes = [node for node in candidates if not taints[node.name]]
    if not open_nodes:
        found = listing(f"{name} has the taint {keys[0]}" for name, keys in taints.items())
        return Problem(
            "taints", found, "a Node whose taints the pod tolerates", "add a toleration, or uncordon the Node"
        )
    requests = {key: amount for key, amount in requests_of(spec).items() if not is_for_scheduler(key)}
    shortages = []
    for node in open_nodes:
        used = usage.get(node.name, Usage())
        free = {key: quantity(node.allocatable.get(key, 0)) - used.amounts[key] for key in requests}
        short = sorted((key for key in requests if free[key] < requests[key]), key=is_card)
        if not short:
            return None
        held = f", the rest held by {listing(used.holders, 3)}" if is_card(short[-1]) else ""
        shortages.append(f"{node.name} has {free[short[-1]]:f} {short[-1]} free{held}")
    return Problem("free-capacity", listing(shortages, 4), "room on one Node", "wait for those pods, or ask for less")


def over_quota(spec: Json, quotas: list[Json]) -> Problem | None:
    for quota in quotas:
        status, name = quota.get("status", {}), "{namespace}/{name}".format_map(quota["metadata"])
        for key, amount in requests_of(spec).items():
            hard, used = (status.get(part, {}).get(f"requests.{key}") for part in ("hard", "used"))
            if hard is not None and quantity(used or 0) + amount > quantity(hard):
                found = f"ResourceQuota {name} allows {hard} {key}, and {used or 0} is in use"
                return Problem(
                    "quota", found, f"{amount:f} more", "wait for the tenant's other pods, or raise its quota"
                )
    return None
