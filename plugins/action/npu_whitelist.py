from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.cluster.client import retry_conflicts
from ..plugin_utils.cluster.read import WHITELIST
from ..plugin_utils.model import OURS, Json


class ActionModule(ProvisionAction):
    FOR_FLEET = True
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"images": {"type": "list", "elements": "str", "required": True}}

    def act(self, **arguments: Any) -> Json:
        if not arguments["images"]:
            self.kube.delete(WHITELIST)
        else:
            retry_conflicts(lambda: self._allow(arguments["images"]))
        return {"changed": True}

    def _allow(self, images: list[str]) -> None:
        """The vendor's way is to extend this one shared list; its entries and its owner stay."""
        current = self.kube.get(WHITELIST)
        spec = {"repoList": list(dict.fromkeys([*current.get("spec", {}).get("repoList", []), *images]))}
        if current:
            self.kube.patch(
                WHITELIST, {"metadata": {"resourceVersion": current["metadata"]["resourceVersion"]}, "spec": spec}
            )
        else:
            path, __, name = WHITELIST.rpartition("/")
            kind = {"apiVersion": "app.alauda.io/v1alpha1", "kind": "ImageWhiteList"}
            self.kube.create(path, {**kind, "metadata": {"name": name, "labels": OURS}, "spec": spec})
