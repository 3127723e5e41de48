from functools import partial
from typing import Any, ClassVar

from ..module_utils.system import npu_facts
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.model import Json
from ..plugin_utils.vendors import registry

NAMES = {"type": "list", "elements": "str", "default": []}


class ActionModule(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {
        "pci_vendors": NAMES | {"default": registry.PCI_VENDORS},
        **dict.fromkeys(("commands", "paths", "disks", "stage_dirs", "accounts"), NAMES),
        "mindio_python": {"type": "str", "default": ""},
        **{name: {"type": "bool", "default": False} for name in ("engine_config", "containers", "roce")},
    }

    def act(self, **arguments: Any) -> Json:
        return {"npu": self.link.call(partial(npu_facts.observe, cards=registry.CARDS, **arguments), code="facts")}
