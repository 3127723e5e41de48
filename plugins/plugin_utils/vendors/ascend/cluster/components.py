"""How the workloads of Ascend's side are told from a user's."""

from ....kube.workloads import Component
from ..tables import table

# The Helm releases and the kinds of owner that make them.
OPERATOR = ("npu-operator", "ClusterServiceVersion", "NPUClusterPolicy", "NPUOperatorCtl")
NFD = "node-feature-discovery"

COMPONENTS = (
    # NFD comes first, as the operator's chart starts its workloads' names with its own.
    Component("nfd", rf"{NFD}|(^|-)nfd(-|$)", NFD, (NFD, "NodeFeatureDiscovery", *OPERATOR), stays=True),
    Component("feature_discovery", "npu-feature-discovery", "npu-feature-discovery", OPERATOR, stays=True),
    Component("operator", "^npu-(operator|validator)", "npu-(operator|validator)", OPERATOR, stays=True),
    *(
        Component(
            key,
            row["workload"],
            row["image"],
            (*OPERATOR, "mindcluster"),
            opens_cards=row.get("per_node", False),
            installs_driver=key == "driver",
        )
        for key, row in table("components").items()
    ),
)
