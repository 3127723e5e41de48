"""Which Nodes an operator's pods reach. We assume that they reach every card, unless a gate is proven."""

from ....core.names import Json
from ....host.fleet import Fleet
from ....kube.cluster import Cluster
from ....kube.feature_rule import NFD_PREFIX
from ....kube.nodes import GATE_TAINT, Node
from ....kube.scheduling import is_tolerated
from .. import labels
from ..settings import AscendFleetSettings
from ..tables import table
from . import reading

# The components whose pods change their host.
INSTALLERS = ("driver", "runtime")


def rule_is_gate(settings: AscendFleetSettings, cluster: Cluster, node: Node) -> bool:
    """Only our NodeFeatureRule can draw the operator's pods to this Node."""
    if labels.attracts_operator(node):
        return False
    if settings.operator_delivery == "helm":
        return not any(map(settings.helm_values.get("nfd", {}).get, ("enabled", "nodefeaturerules")))
    # Alauda's procedure has no rule, so its operator finds the cards by itself. Here it has had the chance.
    return bool(reading.of(cluster).policy) and _was_seen_by_nfd(node)


def taint_is_gate(settings: AscendFleetSettings, cluster: Cluster) -> bool:
    own = reading.of(cluster)
    # A chart brings the operator with its policy, and the operator's own pod may need a Node that we would taint.
    if settings.operator_delivery == "helm" and not own.policy:
        return False
    examples = [csv.example("NPUClusterPolicy")[1] for csv in own.olm.csvs]
    forms = [settings.operator_form_extra, settings.helm_values, *([own.policy.spec] if own.policy else examples)]
    pods = [item.template["spec"] for key in INSTALLERS for item in cluster.running(key)]
    sections = [*pods, *(section for form in forms for section in _installers_sections(form))]
    return not any(is_tolerated(GATE_TAINT, section.get("tolerations") or []) for section in sections)


def is_reached(settings: AscendFleetSettings, cluster: Cluster, node: Node) -> bool:
    """The operator's driver pod is on this Node or on its way, and we have not let it in."""
    own = reading.of(cluster)
    is_kept_off = (node.gated or node.tainted_by_us) and taint_is_gate(settings, cluster)
    return own.installs_driver and labels.attracts_operator(node) and not (is_kept_off or _is_in_rule(cluster, node))


def to_taint(fleet: Fleet, nodes: list[Node], switches_on: bool) -> list[Node]:
    """Those of the Nodes that the operator's pods could reach before their turn.

    `switches_on` says that this run gives the operator the driver or, on a new cluster, the runtime.
    """
    settings, cluster = fleet.settings.of(AscendFleetSettings), fleet.cluster
    unproven = (node for node in nodes if not rule_is_gate(settings, cluster, node))
    return [
        node for node in unproven if switches_on or not (labels.attracts_operator(node) or _is_in_rule(cluster, node))
    ]


def bystanders(fleet: Fleet, going: set[str]) -> list[str]:
    """The Nodes that this run must not change, that may have a card, and that the operator's pods could reach."""
    settings = fleet.settings.of(AscendFleetSettings)
    with_card = [node for node in map(fleet.node_of, fleet.of_vendor("ascend")) if node and node.name not in going]
    unknown = [
        node
        for node in fleet.unmatched_nodes()
        if labels.may_have_card(node) or not (node.control_plane or _was_seen_by_nfd(node))
    ]
    return [node.name for node in with_card + unknown if not rule_is_gate(settings, fleet.cluster, node)]


def _installers_sections(form: Json) -> list[Json]:
    # The policy and the chart spell the shared section differently.
    names = ("daemonsets", "daemonSets", *(table("components")[key]["section"] for key in INSTALLERS))
    return [section for name in names if isinstance(section := form.get(name), dict)]


def _was_seen_by_nfd(node: Node) -> bool:
    return any(key.startswith(NFD_PREFIX) for key in node.labels)


def _is_in_rule(cluster: Cluster, node: Node) -> bool:
    return any(node.name in names for names in reading.of(cluster).rule_nodes.values())
