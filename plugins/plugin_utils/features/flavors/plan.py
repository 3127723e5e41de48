"""Plans the flavors: which are on offer, which need a validation pod, and what to write or withdraw."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from ..cluster.state import Node
from ..errors import ProvisionError
from ..model import FORMAT, Failure, Json, Problem, listing
from ..settings import Settings
from ..validation import image_of
from . import objects, resolve
from .objects import Identity


@dataclass
class Site:
    """The cluster, as far as flavors go."""

    nodes: list[Node]
    namespaces: set[str]
    # The objects that we published before.
    published: dict[Identity, Json] = field(default_factory=dict)
    has_runtime_class: bool = False
    # The queue kinds that it serves.
    queues: set[str] = field(default_factory=set)

    @property
    def catalog(self) -> dict[str, Json]:
        return read_catalog(next((item for key, item in self.published.items() if key[0] == "ConfigMap"), {}))


def read_catalog(config_map: Json) -> dict[str, Json]:
    entries = {name: json.loads(text) for name, text in config_map.get("data", {}).items()}
    if any(entry.pop("format") != FORMAT for entry in entries.values()):
        raise ProvisionError("The flavors were published by a newer npuops.provision. Upgrade the collection.")
    return entries


@dataclass
class FlavorPlan:
    catalog: dict[str, Json] = field(default_factory=dict)
    refused: dict[str, Problem] = field(default_factory=dict)
    blocked: bool = False
    # Smallest first.
    to_validate: list[str] = field(default_factory=list)
    write: list[Json] = field(default_factory=list)
    withdraw: list[Json] = field(default_factory=list)


def plan(settings: Settings, site: Site) -> FlavorPlan:
    result, are_defaults = FlavorPlan(), "flavors" not in settings.fleet.given
    _check_site(settings, site)
    for flavor in settings.flavors:
        try:
            absence = resolve.absence(flavor, settings.flavors_cluster)
            entry = (
                {"absent": vars(absence)}
                if absence
                else resolve.resolve(flavor, site.nodes, settings, site.has_runtime_class, are_defaults)
            )
        except Failure as failure:
            result.refused[flavor.name] = failure.problems[0]
            entry = {"absent": vars(failure.problems[0])}
        result.catalog[flavor.name] = {"name": flavor.name, **entry}
    # One of the user's own that is refused changes nothing, as withdrawing it would lift its tenants' quotas.
    if result.refused and not are_defaults:
        result.blocked = True
        return result
    before, on_offer = site.catalog, [entry for entry in result.catalog.values() if "absent" not in entry]
    untried = [
        entry for entry in on_offer if before.get(entry["name"], {}) | {"tenants": None} != entry | {"tenants": None}
    ]
    result.to_validate = [entry["name"] for entry in sorted(untried, key=lambda entry: entry["cards"])]
    wanted = objects.wanted(
        result.catalog, settings.flavors_namespace, image_of(settings), settings.flavors_queues, site.nodes
    )
    for item in wanted:
        current = site.published.get(objects.identity(item))
        if current and not objects.holds(current, item):
            item["metadata"]["resourceVersion"] = current["metadata"]["resourceVersion"]
        result.write += [item] * (not current or "resourceVersion" in item["metadata"])
    kept = set(map(objects.identity, wanted))
    result.withdraw = [
        {
            "apiVersion": item["apiVersion"],
            "kind": kind,
            "metadata": {"name": name, **({"namespace": namespace} if namespace else {})},
        }
        for (kind, namespace, name), item in reversed(site.published.items())
        if (kind, namespace, name) not in kept
    ]
    return result


def _check_site(settings: Settings, site: Site) -> None:
    here = [flavor for flavor in settings.flavors if not resolve.absence(flavor, settings.flavors_cluster)]
    absent = sorted(
        {settings.flavors_namespace, *(tenant for flavor in here for tenant in flavor.tenants)} - site.namespaces
    )
    problems = []
    if absent:
        problems.append(
            Problem("no-namespace", f"no namespace {listing(absent)}", "each tenant's namespace", "create it")
        )
    if not settings.flavors_cluster and any(flavor.clusters for flavor in settings.flavors):
        problems.append(
            Problem("scope", "flavors that name their clusters", "this cluster's name", "set npu_flavors_cluster")
        )
    if settings.flavors_queues not in ("none", *site.queues):
        found = f"the cluster does not serve {objects.KUEUE if settings.flavors_queues == 'kueue' else objects.VOLCANO}"
        problems.append(Problem("no-queues", found, "it, for queues", "install it, or set npu_flavors_queues=none"))
    if problems:
        raise Failure(*problems)
