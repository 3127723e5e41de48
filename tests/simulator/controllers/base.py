"""What the controllers share."""

from collections import defaultdict

from ..errors import ApiError
from ..objects import controller_of, is_finished, is_ready, is_terminating

REACTION_SECONDS = 0.05


class Controller:
    """A subclass has a `name`, which listeners get as `who`, and a method `sync`, which `enqueue` leads to."""

    name: str

    def __init__(self, api):
        self.api = api
        self.store = api.store
        self.clock = api.clock
        self._queue = {}

    def enqueue(self, *key):
        if not self._queue:
            self.clock.after(REACTION_SECONDS, self._work)
        self._queue[key] = None

    def _work(self):
        keys, self._queue = self._queue, {}
        for key in keys:
            self.sync(*key)

    def set_status(self, item, status):
        if status != item["status"]:
            self.store.put(self.name, "update", {**item, "status": status})

    def create_child(self, owner, kind, metadata, spec):
        parent = owner["metadata"]
        metadata = {"generateName": f"{parent['name']}-", **metadata, "namespace": parent["namespace"]}
        metadata["ownerReferences"] = [reference_to(owner)]
        try:
            self.api.create(self.name, kind, {"metadata": metadata, "spec": spec})
        except ApiError as error:
            # The namespace is being deleted, or an earlier pod of this name is not gone yet.
            if error.code not in (403, 409):
                raise


def reference_to(owner):
    identity = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity, "controller": True}


def owner_key(item, owner):
    return f"{item['metadata']['namespace']}/{owner['name']}"


def is_active(pod):
    return not is_terminating(pod) and not is_finished(pod)


class PodCounts:
    """Active and ready pods by their controller's uid, so that no sync has to count them."""

    def __init__(self, store):
        self.active = defaultdict(int)
        self.ready = defaultdict(int)
        store.listen(self._pod_changed, "Pod")

    def _pod_changed(self, who, verb, old, new):
        for pod, step in ((old, -1), (new, 1)):
            if pod and (owner := controller_of(pod)) and is_active(pod):
                self.active[owner["uid"]] += step
                if is_ready(pod):
                    self.ready[owner["uid"]] += step
