"""Reads Ascend's side of the cluster, in a number of requests that does not grow with the fleet."""

from dataclasses import dataclass, field

from ....core.names import Json
from ....host.extension import ClusterLink
from ....kube import feature_rule
from ....kube.client import Kube
from ....kube.cluster import Cluster, Reference
from ....kube.workloads import HELM_RELEASE
from ..settings import AscendFleetSettings
from .helm_releases import RECORD, RELEASE_NAMES, HelmRelease, read_releases
from .olm_objects import Olm, read_olm
from .platform import Platform, read_platform
from .policy import POLICY_API, POLICY_PATH, Form, Policy

# NPUOperatorCtl's group is unconfirmed, so every group with a likely name is asked for its kinds.
API_GROUPS = ("npu", r"nfd\.k8s-sigs", r"operators\.coreos", r"^app\.alauda", r"scheduling\.volcano")
RUNTIME_CLASS = "/apis/node.k8s.io/v1/runtimeclasses/ascend"
WHITELIST = "/apis/app.alauda.io/v1alpha1/namespaces/cpaas-system/imagewhitelists/ascend-driver"


@dataclass(frozen=True)
class AscendCluster:
    policy: Policy | None = None
    # The NPUOperatorCtl, from which a newer operator makes the policy.
    control: Form | None = None
    # Our NodeFeatureRule, and the Nodes that it names for each device.
    rule: Reference | None = None
    rule_nodes: dict[str, frozenset[str]] = field(default_factory=dict)
    # The rules of other programs, which need NFD too.
    other_rules: list[str] = field(default_factory=list)
    runtime_class: Reference | None = None
    record: Reference | None = None
    releases: dict[str, HelmRelease] = field(default_factory=dict)
    olm: Olm = field(default_factory=Olm)
    platform: Platform | None = None
    whitelist: Reference | None = None
    allowed_images: list[str] = field(default_factory=list)

    @property
    def form(self) -> Form | None:
        return self.control or self.policy

    @property
    def installs_driver(self) -> bool:
        return bool(self.policy and self.policy.managed["driver"])

    @property
    def is_somebody_elses(self) -> bool:
        """The operator was set up by hand: we use it as it is, and change none of its switches."""
        if not self.policy:
            return False
        if self.olm.subscription:
            return not (self.control or self.policy).reference.ours
        release = self.releases.get("npu-operator")
        return not (release and release.ours)


def of(cluster: Cluster) -> AscendCluster:
    """Empty if the cluster was not read."""
    return cluster.own.get(AscendCluster) or AscendCluster()


def read_policy(kube: Kube) -> Policy | None:
    item = kube.get(POLICY_PATH)
    return Policy.of(POLICY_API, item) if item else None


def read(link: ClusterLink, cluster: Cluster) -> AscendCluster:
    kube, settings = link.kube, link.settings.of(AscendFleetSettings)
    delivery = settings.operator_delivery

    def first(kind: str) -> Json:
        return next(iter(cluster.list_kind(kube, kind)), {})

    policy, control = first("NPUClusterPolicy"), first("NPUOperatorCtl")
    rules = {item["metadata"]["name"]: item for item in cluster.list_kind(kube, "NodeFeatureRule")}
    rule = rules.pop(feature_rule.rule_name("ascend"), {})
    record = kube.get("/api/v1/namespaces/{namespace}/configmaps/{name}".format_map(RECORD))
    whitelist = kube.get(WHITELIST) if delivery == "olm" else {}
    return AscendCluster(
        policy=Policy.of(cluster.apis["NPUClusterPolicy"].version, policy) if policy else None,
        control=Form.of(cluster.apis["NPUOperatorCtl"].version, control) if control else None,
        rule=_reference("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", rule),
        rule_nodes=feature_rule.nodes_named(rule),
        other_rules=[name for name, item in rules.items() if not _is_of_the_components(item["metadata"], settings)],
        runtime_class=_reference("node.k8s.io/v1", "RuntimeClass", kube.get(RUNTIME_CLASS)),
        record=_reference("v1", "ConfigMap", record),
        releases={} if delivery == "managed" else read_releases(kube, record.get("data", {})),
        olm=read_olm(kube, cluster, settings),
        platform=read_platform(link, settings) if delivery == "olm" else None,
        whitelist=_reference("app.alauda.io/v1alpha1", "ImageWhiteList", whitelist),
        allowed_images=whitelist.get("spec", {}).get("repoList") or [],
    )


def _is_of_the_components(rule: Json, settings: AscendFleetSettings) -> bool:
    owners = {owner["kind"] for owner in rule.get("ownerReferences", [])}
    by_olm = rule.get("labels", {}).get("olm.owner", "").startswith(f"{settings.operator_package}.")
    by_operator = by_olm or bool(owners & {"NPUClusterPolicy", "NPUOperatorCtl"})
    return by_operator or rule.get("annotations", {}).get(HELM_RELEASE) in RELEASE_NAMES


def _reference(api_version: str, kind: str, item: Json) -> Reference | None:
    return Reference.of(api_version, kind, item) if item else None
