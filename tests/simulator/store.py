"""The API server's etcd: objects, their indexes and their history."""

from collections import defaultdict

from .objects import EMPTY, key_of, labels_of
from .routes import RESOURCES


class Store:
    def __init__(self, clock, keeps_history):
        self._clock = clock
        self.version = 1
        self.tables = {kind: {} for kind in RESOURCES}
        # For each kind, (version, old, new) of every change. Only a watch needs it.
        self.history = {kind: [] for kind in RESOURCES} if keeps_history else None
        self._list_items = {kind: {} for kind in RESOURCES}
        self._listeners = {kind: [] for kind in RESOURCES}
        # Dictionaries serve as sets that keep their order.
        self._indexes = {kind: defaultdict(dict) for kind in RESOURCES}

    def listen(self, listener, *kinds):
        """Call `listener(who, verb, old, new)` after each change of these kinds, or of any kind.

        `old` is None for a new object, and `new` is None for one that is gone. A listener must not write or wait.
        """
        for kind in kinds or RESOURCES:
            self._listeners[kind].append(listener)

    def keys(self, kind, *index):
        return self._indexes[kind].get(index, EMPTY)

    def find(self, kind, *index):
        """The objects under ("namespace", name) or ("owner", uid); for pods also ("node", name), ("label", k, v)."""
        table = self.tables[kind]
        return [table[key] for key in self._indexes[kind].get(index, ())]

    def list_items(self, kind, keys):
        """Objects as a list gives them, without `kind`. An unchanged object keeps its identity."""
        cache = self._list_items[kind]
        return [cache.get(key) or self._make_list_item(kind, key) for key in keys]

    def _make_list_item(self, kind, key):
        item = self._list_items[kind][key] = dict(self.tables[kind][key])
        del item["kind"], item["apiVersion"]
        return item

    def put(self, who, verb, item):
        self._clock.require_open()
        kind, key = item["kind"], key_of(item)
        table = self.tables[kind]
        old = table.get(key)
        self.version += 1
        new = table[key] = {**item, "metadata": {**item["metadata"], "resourceVersion": str(self.version)}}
        if old is None or _moves_in_indexes(old, new):
            self._reindex(kind, key, old, new)
        self._announce(who, verb, kind, key, old, new)
        return new

    def remove(self, who, verb, item):
        self._clock.require_open()
        kind, key = item["kind"], key_of(item)
        old = self.tables[kind].pop(key)
        self.version += 1
        self._reindex(kind, key, old, None)
        self._announce(who, verb, kind, key, old, None)

    def _reindex(self, kind, key, old, new):
        indexes = self._indexes[kind]
        for entry in _index_entries(old) if old else ():
            indexes[entry].pop(key, None)
        for entry in _index_entries(new) if new else ():
            indexes[entry][key] = None

    def _announce(self, who, verb, kind, key, old, new):
        self._list_items[kind].pop(key, None)
        if self.history:
            self.history[kind].append((self.version, old, new))
        for listener in self._listeners[kind]:
            listener(who, verb, old, new)


def _moves_in_indexes(old, new):
    before, after = old["metadata"], new["metadata"]
    if before.get("ownerReferences") is not after.get("ownerReferences"):
        return True
    if new["kind"] == "Pod":
        return old["spec"] is not new["spec"] or before.get("labels") is not after.get("labels")
    return new["kind"] == "PodDisruptionBudget" and old["spec"] is not new["spec"]


def _index_entries(item):
    metadata = item["metadata"]
    entries = [("owner", owner["uid"]) for owner in metadata.get("ownerReferences", ())]
    if "namespace" in metadata:
        entries.append(("namespace", metadata["namespace"]))
    if item["kind"] == "Pod":
        entries.append(("node", item["spec"].get("nodeName")))
        entries += [("label", key, value) for key, value in labels_of(item).items()]
    elif item["kind"] == "PodDisruptionBudget" and "selector" in item["spec"]:
        # One label that the budget requires is enough to find it from a pod.
        label = next(iter(item["spec"]["selector"].get("matchLabels", EMPTY).items()), ())
        entries.append(("selects", metadata["namespace"], *label))
    return entries
