"""How many Ascend chips one pod may take."""

from ...host.flavor_rules import FlavorRules, is_slice
from ...kube.nodes import Node
from .tables import table


class AscendFlavorRules(FlavorRules):
    runtime_class = "ascend"

    def allowed_counts(self, key: str, node: Node) -> tuple[str, list[int]]:
        if key.startswith("huawei.com/Ascend") and is_slice(key):
            return "a virtual NPU", [1]
        product = node.labels.get("accelerator-type", "")
        return product, table("card_counts").get(product, []) if key == "huawei.com/Ascend910" else []
