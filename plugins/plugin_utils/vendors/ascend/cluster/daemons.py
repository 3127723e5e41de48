"""Which of Ascend's DaemonSets a node needs, and what those of an operator will look like."""

from dataclasses import replace

from ....core.names import Json
from ....kube.client import Kube
from ....kube.nodes import Node
from ....kube.scheduling import site_taints
from ....kube.workloads import UNKNOWN_IMAGE, Workload
from ..choices import Choices
from ..settings import AscendFleetSettings
from ..tables import table
from . import reading

# The operator makes these for every node with a card.
ON_CARD_NODES = ("driver", "runtime", "device_plugin", "exporter", "noded")
IMAGE_PARTS = ("registry", "repository", "tag")


def needed(choices: Choices) -> tuple[str, ...]:
    discovery = ("nfd", "feature_discovery") if choices.settings.has_operator else ()
    return (*discovery, *(key for key in ON_CARD_NODES if choices.switches[key]))


def tolerations_for(nodes: list[Node]) -> list[Json]:
    taints = {(taint["key"], taint["effect"]) for node in nodes for taint in site_taints(node, [])}
    return [{"key": key, "operator": "Exists", "effect": effect} for key, effect in sorted(taints)]


def toleration_advice(settings: AscendFleetSettings, workload: Workload) -> str:
    by_policy = workload.component in ON_CARD_NODES
    if by_policy and settings.operator_delivery == "helm":
        return "tolerate it under daemonSets.tolerations in npu_helm_values, which restarts the operator's pods"
    if by_policy and settings.operator_delivery == "olm":
        return "tolerate it under daemonsets.tolerations in npu_operator_form_extra, which restarts the operator's pods"
    optional = workload.component in ("exporter", "noded")
    return "add a toleration to it" + (f", or set npu_{workload.component}_enabled=false" if optional else "")


def foresee(kube: Kube, choices: Choices, workloads: list[Workload], written: list[Json]) -> list[Workload]:
    """An operator makes its DaemonSets only once a node is ready for them, so until then its policy stands in."""
    if not choices.settings.has_operator:
        return workloads
    live = reading.read_policy(kube)
    planned = (item["spec"] for item in written if item["kind"] == "NPUClusterPolicy")
    spec, result = next(planned, live.spec if live else {}), list(workloads)
    for key in (key for key in ON_CARD_NODES if choices.switches[key] and spec):
        section = spec.get(table("components")[key]["section"], {})
        tolerations = [*(spec.get("daemonsets", {}).get("tolerations") or []), *(section.get("tolerations") or [])]
        if not any(item.component == key and item.kind == "DaemonSet" for item in result):
            result.append(_stand_in(key, choices, section, live.namespace if live else ""))
        result = [_tolerating(item, tolerations) if item.component == key else item for item in result]
    # The operator chooses a prebuilt driver's image for each node, whatever its DaemonSet says.
    return [
        _without_images(item) if item.component == "driver" and choices.prebuilt_driver else item for item in result
    ]


def _stand_in(key: str, choices: Choices, section: Json, operators_namespace: str) -> Workload:
    row, settings, image = table("components")[key], choices.settings, section.get("imageSpec", {})
    in_own_namespace = settings.operator_delivery == "helm" and "namespace" in row
    namespace = row["namespace"] if in_own_namespace else operators_namespace or settings.operator_namespace
    # The operator fills in what its policy leaves out.
    is_named = all(map(image.get, IMAGE_PARTS))
    container = {
        "name": "main",
        "image": "{registry}/{repository}:{tag}".format_map(image) if is_named else UNKNOWN_IMAGE,
        "imagePullPolicy": image.get("imagePullPolicy"),
        "securityContext": {"privileged": True},
    }
    return Workload(
        "DaemonSet", namespace, row["daemon_set"], key, 0, 0, template={"spec": {"containers": [container]}}
    )


def _tolerating(workload: Workload, tolerations: list[Json]) -> Workload:
    spec = workload.template.get("spec", {})
    spec = spec | {"tolerations": [*(spec.get("tolerations") or []), *tolerations]}
    return replace(workload, template=workload.template | {"spec": spec})


def _without_images(workload: Workload) -> Workload:
    spec = workload.template["spec"]
    kinds = [kind for kind in ("initContainers", "containers") if spec.get(kind)]
    spec = spec | {kind: [item | {"image": UNKNOWN_IMAGE} for item in spec[kind]] for kind in kinds}
    return replace(workload, template=workload.template | {"spec": spec})
