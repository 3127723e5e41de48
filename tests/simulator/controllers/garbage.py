"""Deletes what has lost its owner, its Node or its namespace."""

from ..objects import is_terminating, key_of
from ..routes import RESOURCES
from .base import Controller

# How long the pods of a deleted Node stay.
ORPHAN_SECONDS = 40


class GarbageCollector(Controller):
    name = "garbage-collector"

    def __init__(self, api):
        super().__init__(api)
        api.listen(self._changed)

    def _changed(self, who, verb, old, new):
        if new is not None:
            if new["kind"] == "Namespace" and is_terminating(new):
                self.enqueue("namespace", key_of(new))
            return
        self.enqueue("owner", old["metadata"]["uid"])
        if old["kind"] == "Node":
            self.clock.after(ORPHAN_SECONDS, self._delete_orphans, key_of(old))
        namespace = self.store.tables["Namespace"].get(old["metadata"].get("namespace"))
        if namespace and is_terminating(namespace):
            self.enqueue("namespace", key_of(namespace))

    def sync(self, index, value):
        items = [item for kind in RESOURCES for item in self.store.find(kind, index, value)]
        for item in items:
            self.api.delete(self.name, item)
        if index == "namespace" and not items and (namespace := self.store.tables["Namespace"].get(value)):
            self.store.remove(self.name, "delete", namespace)

    def _delete_orphans(self, node_name):
        if node_name not in self.store.tables["Node"]:
            for pod in self.store.find("Pod", "node", node_name):
                self.api.delete(self.name, pod, 0)
