"""The taints that follow a Node's state, and the deletion of pods under NoExecute taints."""

import math

from ..objects import is_ready, is_terminating, key_of, with_condition
from ..placement import CORDON_TAINT, tolerations_of
from .base import Controller

TAINT_BY_READINESS = {"False": "node.kubernetes.io/not-ready", "Unknown": "node.kubernetes.io/unreachable"}
OWN_TAINTS = (CORDON_TAINT["key"], *TAINT_BY_READINESS.values())


class NodeLifecycleController(Controller):
    name = "node-controller"

    def __init__(self, api):
        super().__init__(api)
        # By pod uid, the timer that will delete it.
        self._deletions = {}
        api.listen(self._node_changed, "Node")
        api.listen(self._pod_changed, "Pod")

    def _node_changed(self, who, verb, old, new):
        if new and who != self.name and not (old and old["spec"] is new["spec"] and old["status"] is new["status"]):
            self.enqueue(key_of(new))

    def _pod_changed(self, who, verb, old, new):
        if new and (old is None or verb == "bind"):
            node = self.store.tables["Node"].get(new["spec"].get("nodeName"))
            if node and "taints" in node["spec"]:
                self.enqueue(key_of(node))

    def mark_unreachable(self, name):
        if node := self.store.tables["Node"].get(name):
            condition = {"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown"}
            condition["lastTransitionTime"] = self.clock.timestamp()
            self.store.put(self.name, "update", with_condition(node, condition))
            self.enqueue(name)

    def sync(self, name):
        node = self.store.tables["Node"].get(name)
        if node is None:
            return
        taints = node["spec"].get("taints", [])
        wanted = [taint for taint in taints if taint["key"] not in OWN_TAINTS] + _own_taints(node)
        if len(wanted) != len(taints) or any(taint not in taints for taint in wanted):
            spec = {**node["spec"], "taints": wanted}
            if not wanted:
                del spec["taints"]
            self.store.put(self.name, "patch", {**node, "spec": spec})
        evicting = [taint for taint in wanted if taint["effect"] == "NoExecute"]
        if not evicting and not self._deletions:
            return
        for pod in self.store.find("Pod", "node", name):
            if not is_ready(node) and is_ready(pod):
                self.store.put(self.name, "update", with_condition(pod, {"type": "Ready", "status": "False"}))
            self._plan_deletion(pod, evicting)

    def _plan_deletion(self, pod, taints):
        uid = pod["metadata"]["uid"]
        seconds = min((_tolerated_seconds(pod, taint) for taint in taints), default=math.inf)
        if seconds in (0, math.inf) and uid in self._deletions:
            self._deletions.pop(uid).cancel()
        if seconds < math.inf and uid not in self._deletions and not is_terminating(pod):
            self._deletions[uid] = self.clock.after(seconds, self._delete, key_of(pod), uid)

    def _delete(self, key, uid):
        del self._deletions[uid]
        pod = self.store.tables["Pod"].get(key)
        if pod and pod["metadata"]["uid"] == uid:
            self.api.delete(self.name, pod)


def _own_taints(node):
    taints = [CORDON_TAINT] if node["spec"].get("unschedulable") else []
    for condition in node["status"].get("conditions", ()):
        if condition["type"] == "Ready" and (key := TAINT_BY_READINESS.get(condition["status"])):
            taints += [{"key": key, "effect": "NoSchedule"}, {"key": key, "effect": "NoExecute"}]
    return taints


def _tolerated_seconds(pod, taint):
    tolerations = tolerations_of(pod["spec"], taint)
    return tolerations[0].get("tolerationSeconds", math.inf) if tolerations else 0
