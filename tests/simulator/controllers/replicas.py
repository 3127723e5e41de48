"""Deployments, ReplicaSets and StatefulSets. They replace and scale pods; they do not roll a new template out."""

from ..objects import changed, controller_of, is_finished, is_ready, key_of
from .base import Controller, is_active, owner_key

KINDS = ("Deployment", "ReplicaSet", "StatefulSet")


class ReplicaController(Controller):
    name = "replica-controller"

    def __init__(self, api, counts):
        super().__init__(api)
        self._counts = counts
        api.listen(self._changed, "Pod", *KINDS)

    def _changed(self, who, verb, old, new):
        item = new or old
        if item["kind"] != "Pod" and not (old and new and old["spec"] is new["spec"]):
            self.enqueue(item["kind"], key_of(item))
        owner = controller_of(item)
        if owner and owner["kind"] in KINDS:
            self.enqueue(owner["kind"], owner_key(item, owner))

    def sync(self, kind, key):
        owner = self.store.tables[kind].get(key)
        if owner is None:
            return
        uid = owner["metadata"]["uid"]
        if kind == "Deployment":
            uid = self._sync_deployment(owner) or uid
        elif kind == "ReplicaSet":
            self._sync_replica_set(owner)
        else:
            self._sync_stateful_set(owner)
        status = {"observedGeneration": owner["metadata"]["generation"], "replicas": self._counts.active[uid]}
        # The real server leaves these out when they are zero.
        if ready := self._counts.ready[uid]:
            status |= {"readyReplicas": ready, "availableReplicas": ready}
        self.set_status(owner, status)

    def _sync_deployment(self, deployment):
        """Return the uid of its ReplicaSet, once it has one."""
        spec = deployment["spec"]
        for child in self.store.find("ReplicaSet", "owner", deployment["metadata"]["uid"]):
            if child["spec"]["replicas"] != spec["replicas"]:
                self.store.put(self.name, "update", changed(child, "spec", replicas=spec["replicas"]))
            return child["metadata"]["uid"]
        self.create_child(deployment, "ReplicaSet", spec["template"]["metadata"], spec)
        return None

    def _sync_replica_set(self, owner):
        uid, template = owner["metadata"]["uid"], owner["spec"]["template"]
        missing = owner["spec"]["replicas"] - self._counts.active[uid]
        for _ in range(missing):
            self.create_child(owner, "Pod", template["metadata"], template["spec"])
        if missing < 0:
            pods = sorted(filter(is_active, self.store.find("Pod", "owner", uid)), key=is_ready)
            for pod in pods[:-missing]:
                self.api.delete(self.name, pod)

    def _sync_stateful_set(self, owner):
        spec, template = owner["spec"], owner["spec"]["template"]
        pods = {pod["metadata"]["name"]: pod for pod in self.store.find("Pod", "owner", owner["metadata"]["uid"])}
        for number in range(spec["replicas"]):
            name = f"{owner['metadata']['name']}-{number}"
            pod = pods.pop(name, None)
            if pod is None:
                self.create_child(owner, "Pod", {**template["metadata"], "name": name}, template["spec"])
            elif is_finished(pod):
                self.api.delete(self.name, pod)
            if spec.get("podManagementPolicy") != "Parallel" and not (pod and is_active(pod) and is_ready(pod)):
                return
        for pod in pods.values():
            self.api.delete(self.name, pod)
