"""The scheduler. It takes the Nodes in turn, which spreads pods without scoring every Node."""

from collections import deque

from ..objects import changed, is_finished, is_terminating, key_of, labels_of, with_condition
from ..placement import CORDON_TAINT, devices_of, missing_device, pinned_node, selects, tolerates, tolerations_of
from .base import Controller


class Scheduler(Controller):
    name = "scheduler"

    def __init__(self, api):
        super().__init__(api)
        self._turns = deque()
        # The keys of the pods that fit nowhere, by the Node that they are pinned to, or under None.
        self._waiting = {}
        api.listen(self._node_changed, "Node")
        api.listen(self._pod_changed, "Pod")

    def _node_changed(self, who, verb, old, new):
        if old is None:
            self._turns.append(key_of(new))
        if new is None:
            self._turns.remove(key_of(old))
        elif old is None or (old["spec"], old["status"], labels_of(old)) != (
            new["spec"],
            new["status"],
            labels_of(new),
        ):
            self._retry_on(key_of(new))

    def _pod_changed(self, who, verb, old, new):
        if old is None:
            if "nodeName" not in new["spec"]:
                self.enqueue(key_of(new))
        elif "nodeName" not in old["spec"]:
            if new is None or "nodeName" in new["spec"]:
                self._waiting.get(pinned_node(old["spec"]), {}).pop(key_of(old), None)
        elif (new is None or is_finished(new)) and devices_of(old):
            self._retry_on(old["spec"]["nodeName"])

    def _retry_on(self, node_name):
        for pinned in (node_name, None):
            for key in self._waiting.get(pinned, ()):
                self.enqueue(key, node_name)

    def sync(self, key, only_node=None):
        pod = self.store.tables["Pod"].get(key)
        if pod is None or "nodeName" in pod["spec"] or is_terminating(pod):
            return
        pinned = pinned_node(pod["spec"])
        obstacle = "no nodes available to schedule pods"
        for node_name in [only_node or pinned] if only_node or pinned else self._nodes_in_turn():
            obstacle = self._obstacle(pod, node_name)
            if obstacle is None:
                bound = changed(pod, "spec", nodeName=node_name)
                self.store.put(self.name, "bind", with_condition(bound, {"type": "PodScheduled", "status": "True"}))
                return
        if key not in self._waiting.setdefault(pinned, {}):
            self._waiting[pinned][key] = None
            message = f"0/{len(self._turns)} nodes are available: {obstacle}."
            condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
            self.store.put(self.name, "update", with_condition(pod, condition))

    def _nodes_in_turn(self):
        for _ in range(len(self._turns)):
            self._turns.rotate(-1)
            yield self._turns[-1]

    def _obstacle(self, pod, node_name):
        node, spec = self.store.tables["Node"].get(node_name), pod["spec"]
        if node is None or not selects(spec, node):
            return "node(s) didn't match Pod's node affinity/selector"
        if node["spec"].get("unschedulable") and not tolerations_of(spec, CORDON_TAINT):
            return "node(s) were unschedulable"
        if not tolerates(spec, node):
            return "node(s) had untolerated taint(s)"
        if devices_of(pod) and (name := missing_device(pod, node, self.store.find("Pod", "node", node_name))):
            return f"Insufficient {name}"
        return None
