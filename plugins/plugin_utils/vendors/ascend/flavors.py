"""How many Ascend chips one pod may take."""

from ...config.settings import FleetSettings
from ...host.flavor_rules import FlavorRules, is_slice
from ...kube.nodes import Node
from . import placement
from .settings import AscendFleetSettings
from .tables import table


class AscendFlavorRules(FlavorRules):
    runtime_class = placement.RUNTIME_CLASS

    def runtime_class_on(self, nodes: list[Node]) -> str:
        return placement.runtime_class(nodes)

    def scheduler(self, key: str, settings: FleetSettings) -> str:
        switches = settings.of(AscendFleetSettings).switches
        return placement.VOLCANO if placement.in_volcano_mode(settings.operator_delivery, switches) else ""

    def allowed_counts(self, key: str, node: Node) -> tuple[str, list[int]]:
        if key.startswith("huawei.com/Ascend") and is_slice(key):
            return "a virtual NPU", [1]
        product = node.labels.get("accelerator-type", "")
        return product, table("card_counts").get(product, []) if key == "huawei.com/Ascend910" else []
