"""DaemonSets. A new template applies to new pods only, as with the update strategy OnDelete."""

from collections import defaultdict

from ..objects import controller_of, is_finished, is_terminating, key_of, labels_of
from ..placement import affinity_to, pinned_node, selects, tolerates
from .base import Controller, owner_key

AUTOMATIC_TOLERATIONS = [
    {"key": f"node.kubernetes.io/{name}", "operator": "Exists", "effect": effect}
    for name, effect in (
        ("not-ready", "NoExecute"),
        ("unreachable", "NoExecute"),
        ("disk-pressure", "NoSchedule"),
        ("memory-pressure", "NoSchedule"),
        ("pid-pressure", "NoSchedule"),
        ("unschedulable", "NoSchedule"),
    )
]
LONGEST_BACKOFF = 900


class DaemonSetController(Controller):
    name = "daemon-set-controller"

    def __init__(self, api, counts):
        super().__init__(api)
        self._counts = counts
        # By the DaemonSet's uid, the names of the Nodes that should have its pod.
        self._wanted = defaultdict(set)
        # By (uid, Node name): the keys of the pods, and (until when, how long) to keep a failed one.
        self._pods = defaultdict(dict)
        self._backoff = {}
        api.listen(self._daemon_set_changed, "DaemonSet")
        api.listen(self._node_changed, "Node")
        api.listen(self._pod_changed, "Pod")

    def _daemon_set_changed(self, who, verb, old, new):
        if new and (old is None or old["spec"] is not new["spec"]):
            for node_name in self.store.tables["Node"]:
                self.enqueue(key_of(new), node_name)
            self.enqueue(key_of(new))

    def _node_changed(self, who, verb, old, new):
        if not (old and new and labels_of(old) == labels_of(new) and old["spec"] == new["spec"]):
            for key in self.store.tables["DaemonSet"]:
                self.enqueue(key, key_of(new or old))

    def _pod_changed(self, who, verb, old, new):
        pod = new or old
        owner = controller_of(pod)
        if not owner or owner["kind"] != "DaemonSet":
            return
        if not (old and new) or is_finished(new):
            node_name = pinned_node(pod["spec"])
            if new:
                self._pods[owner["uid"], node_name][key_of(pod)] = None
            else:
                self._pods[owner["uid"], node_name].pop(key_of(pod), None)
            if old:
                self.enqueue(owner_key(pod, owner), node_name)
        self.enqueue(owner_key(pod, owner))

    def sync(self, key, node_name=None):
        daemon_set = self.store.tables["DaemonSet"].get(key)
        if daemon_set and node_name:
            self._sync_node(daemon_set, node_name)
        elif daemon_set:
            self._sync_status(daemon_set)

    def _sync_node(self, daemon_set, node_name):
        uid, template = daemon_set["metadata"]["uid"], daemon_set["spec"]["template"]
        spec = {**template["spec"], "tolerations": [*template["spec"].get("tolerations", ()), *AUTOMATIC_TOLERATIONS]}
        node = self.store.tables["Node"].get(node_name)
        may_stay = node is not None and selects(spec, node) and tolerates(spec, node, ("NoExecute",))
        may_start = may_stay and tolerates(spec, node)
        if may_start != (node_name in self._wanted[uid]):
            self._wanted[uid] ^= {node_name}
            self.enqueue(key_of(daemon_set))
        pods = [self.store.tables["Pod"][key] for key in self._pods[uid, node_name]]
        if may_start and not pods:
            self.create_child(daemon_set, "Pod", template["metadata"], spec | {"affinity": affinity_to(node_name)})
        for pod in pods:
            if is_terminating(pod):
                continue
            if not may_stay:
                self.api.delete(self.name, pod)
            elif is_finished(pod):
                self._delete_after_backoff(daemon_set, node_name, pod)

    def _delete_after_backoff(self, daemon_set, node_name, pod):
        place = daemon_set["metadata"]["uid"], node_name
        until, seconds = self._backoff.get(place, (0, 1))
        if self.clock.now() < until:
            self.clock.after(until - self.clock.now(), self.enqueue, key_of(daemon_set), node_name)
        else:
            self._backoff[place] = self.clock.now() + seconds, min(2 * seconds, LONGEST_BACKOFF)
            self.api.delete(self.name, pod)

    def _sync_status(self, daemon_set):
        uid = daemon_set["metadata"]["uid"]
        active, ready = self._counts.active[uid], self._counts.ready[uid]
        status = {
            "observedGeneration": daemon_set["metadata"]["generation"],
            "desiredNumberScheduled": len(self._wanted[uid]),
            "currentNumberScheduled": active,
            "numberReady": ready,
        }
        optional = {"updatedNumberScheduled": active, "numberAvailable": ready}
        self.set_status(daemon_set, status | {name: count for name, count in optional.items() if count})
