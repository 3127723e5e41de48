from functools import partial
from typing import Any, ClassVar

from ..module_utils.system import npu_facts
from ..plugin_utils.adapter.action import ProvisionAction
from ..plugin_utils.core.names import Json
from ..plugin_utils.planner.observe import card_ids
from ..plugin_utils.vendors import registry

CARD_IDS = card_ids(registry.vendors())
NAMES = {"type": "list", "elements": "str", "default": []}


class ActionModule(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {
        "pci_vendors": NAMES | {"default": CARD_IDS["pci_vendors"]},
        **dict.fromkeys(("commands", "paths", "disks", "stage_dirs", "accounts"), NAMES),
        "mindio_python": {"type": "str", "default": ""},
        **{name: {"type": "bool", "default": False} for name in ("engine_config", "containers", "roce")},
    }

    def act(self, **arguments: Any) -> Json:
        return {"npu": self.link.call(partial(npu_facts.observe, cards=CARD_IDS["cards"], **arguments), code="facts")}
