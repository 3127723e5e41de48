"""What the Operator Lifecycle Manager holds about the operator, as typed values."""

import json
from dataclasses import dataclass, field

from ....core.names import Json
from ....kube.client import Kube
from ....kube.cluster import Cluster, Reference
from ..settings import AscendFleetSettings
from .policy import Condition, conditions_of

OLM_API = "operators.coreos.com/v1alpha1"
GROUP_API = "operators.coreos.com/v1"


def version_of(csv_name: str) -> str:
    return csv_name.partition(".v")[2].lower()


@dataclass(frozen=True)
class Subscription:
    reference: Reference
    version: str
    source: str
    install_plan: str
    conditions: list[Condition]

    @classmethod
    def of(cls, item: Json) -> Subscription:
        spec, status = item["spec"], item.get("status", {})
        return cls(
            Reference.of(OLM_API, "Subscription", item),
            version=version_of(status.get("installedCSV") or spec.get("startingCSV") or status.get("currentCSV", "")),
            source=spec.get("source", ""),
            install_plan=(status.get("installPlanRef") or {}).get("name", ""),
            conditions=conditions_of(item),
        )


@dataclass(frozen=True)
class Csv:
    reference: Reference
    phase: str
    reason: str
    message: str
    # The JSON text of its sample forms.
    examples: str

    @classmethod
    def of(cls, item: Json) -> Csv:
        status = item.get("status", {})
        return cls(
            Reference.of(OLM_API, "ClusterServiceVersion", item),
            phase=status.get("phase", ""),
            reason=status.get("reason", ""),
            message=status.get("message", ""),
            examples=item["metadata"].get("annotations", {}).get("alm-examples", ""),
        )

    def example(self, kind: str) -> tuple[str, Json]:
        """The name and the spec of its sample of this kind."""
        sample: Json = next((item for item in json.loads(self.examples or "[]") if item.get("kind") == kind), {})
        return sample.get("metadata", {}).get("name", ""), sample.get("spec") or {}


@dataclass(frozen=True)
class InstallPlan:
    name: str
    namespace: str
    csv_names: list[str]
    awaits_approval: bool
    phase: str

    @classmethod
    def of(cls, item: Json) -> InstallPlan:
        metadata, spec = item["metadata"], item["spec"]
        return cls(
            metadata["name"],
            metadata.get("namespace", ""),
            csv_names=spec["clusterServiceVersionNames"],
            awaits_approval=spec.get("approved") is False,
            phase=item.get("status", {}).get("phase", ""),
        )

    @property
    def path(self) -> str:
        return f"/apis/{OLM_API}/namespaces/{self.namespace}/installplans/{self.name}"


@dataclass(frozen=True)
class Channel:
    name: str
    # Its head comes first.
    versions: list[str]
    all_namespaces: bool

    @classmethod
    def of(cls, item: Json) -> Channel:
        names = [item["currentCSV"], *(entry["name"] for entry in item.get("entries") or [])]
        modes = [mode["type"] for mode in item.get("currentCSVDesc", {}).get("installModes") or [] if mode["supported"]]
        return cls(item["name"], list(map(version_of, names)), all_namespaces=not modes or "AllNamespaces" in modes)


@dataclass(frozen=True)
class Manifest:
    """The operator's entry in the catalog."""

    source: str = ""
    source_namespace: str = ""
    default_channel: str = ""
    channels: list[Channel] = field(default_factory=list)

    @classmethod
    def of(cls, item: Json) -> Manifest:
        status = item["status"]
        channels = list(map(Channel.of, status.get("channels") or []))
        return cls(
            status["catalogSource"], status["catalogSourceNamespace"], status.get("defaultChannel", ""), channels
        )


@dataclass(frozen=True)
class Olm:
    subscription: Subscription | None = None
    manifest: Manifest = field(default_factory=Manifest)
    operator_groups: list[Reference] = field(default_factory=list)
    install_plans: list[InstallPlan] = field(default_factory=list)
    csvs: list[Csv] = field(default_factory=list)
    # The other Subscriptions and CSVs in its namespace, which need an OperatorGroup there.
    neighbours: list[str] = field(default_factory=list)

    @property
    def subscribed_version(self) -> str:
        return self.subscription.version if self.subscription else ""

    def namespace(self, settings: AscendFleetSettings) -> str:
        return self.subscription.reference.namespace if self.subscription else settings.operator_namespace


def read_olm(kube: Kube, cluster: Cluster, settings: AscendFleetSettings) -> Olm:
    package = settings.operator_package
    subscriptions = kube.items(f"/apis/{OLM_API}/subscriptions") if "Subscription" in cluster.apis else []
    subscription = next((Subscription.of(item) for item in subscriptions if item["spec"]["name"] == package), None)
    if settings.operator_delivery != "olm":
        return Olm(subscription)
    place, source = f"namespaces/{Olm(subscription).namespace(settings)}", subscription.source if subscription else ""
    offered = (item for item in cluster.list_kind(kube, "PackageManifest") if item["metadata"]["name"] == package)
    groups = kube.items(f"/apis/{GROUP_API}/{place}/operatorgroups")
    csvs = kube.items(f"/apis/{OLM_API}/{place}/clusterserviceversions", labelSelector="!olm.copiedFrom")
    here = (item for item in subscriptions if f"namespaces/{item['metadata']['namespace']}" == place)
    neighbours = [item["metadata"]["name"] for item in here if item["spec"]["name"] != package]
    neighbours += [name for item in csvs if not (name := item["metadata"]["name"]).startswith(f"{package}.v")]
    return Olm(
        subscription,
        neighbours=neighbours,
        manifest=next((item for item in map(Manifest.of, offered) if source in ("", item.source)), Manifest()),
        operator_groups=[Reference.of(GROUP_API, "OperatorGroup", item) for item in groups],
        install_plans=list(map(InstallPlan.of, kube.items(f"/apis/{OLM_API}/{place}/installplans"))),
        csvs=list(map(Csv.of, csvs)),
    )
