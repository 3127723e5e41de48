"""Plans what Alauda's image-based driver needs: its tag, and its place in ACP's whitelist."""

import re
from dataclasses import dataclass
from functools import partial

from ....core.findings import listing
from ....core.names import OURS
from ....core.steps import Plan
from ....host.extension import ClusterWork
from ....host.observation import Observation
from ....kube.client import Kube, retry_conflicts
from ....kube.cluster import Cluster
from ....kube.ownership import record
from ..choices import Choices
from ..settings import AscendSettings
from . import reading
from .form import vendor_spelling
from .reading import WHITELIST
from .steps import SideStep, before_nodes

DRIVER_REPOSITORY = "mlops/ascend-driver"


@dataclass(frozen=True)
class AllowImages(SideStep):
    name = "whitelist"
    traits = before_nodes("patch imagewhitelists.app.alauda.io cpaas-system")

    images: list[str]

    def begin(self, work: ClusterWork) -> None:
        self.plan_again(work)
        work.changed |= retry_conflicts(partial(_allow, work.link.kube, self.images))


def _allow(kube: Kube, images: list[str]) -> bool:
    """The vendor's way is to extend this one shared list; its entries and its owner stay."""
    current = kube.get(WHITELIST)
    listed = current.get("spec", {}).get("repoList") or []
    if set(images) <= set(listed):
        return False
    spec = {"repoList": list(dict.fromkeys([*listed, *images]))}
    if current:
        kube.patch(WHITELIST, {"metadata": {"resourceVersion": current["metadata"]["resourceVersion"]}, "spec": spec})
    else:
        path, __, name = WHITELIST.rpartition("/")
        kind = {"apiVersion": "app.alauda.io/v1alpha1", "kind": "ImageWhiteList"}
        made = kube.create(path, {**kind, "metadata": {"name": name, "labels": OURS}, "spec": spec})
        record(kube, WHITELIST, made)
    return True


def image_tag(seen: Observation, version: str) -> str:
    """Alauda publishes one example of a tag, for openEuler. Empty where neither it nor the user gives one."""
    match = re.fullmatch(r"(.+)\.(oe\w+)\.(aarch64|x86_64)", seen.facts.kernel.running)
    derived = f"{vendor_spelling(version)}-{seen.cards.chip}-{match[1]}-{match[2]}" if match else ""
    return seen.settings.of(AscendSettings).driver_image_tag or derived


def plan_whitelist(choices: Choices, cluster: Cluster, tags: frozenset[str]) -> Plan:
    settings, own = choices.settings, reading.of(cluster)
    if not tags or "ImageWhiteList" not in cluster.apis:
        return Plan()
    repository = settings.operator_form_extra.get("driver", {}).get("image", {}).get("repository") or DRIVER_REPOSITORY
    if not re.match(r"[^/]+[.:][^/]+/", repository):
        repository = f"{settings.image_registry or (own.platform.registry if own.platform else '')}/{repository}"
    absent = [image for image in (f"{repository}:{tag}" for tag in sorted(tags)) if image not in own.allowed_images]
    return Plan([AllowImages(f"allow {listing(absent)}", absent)] if absent else [])
