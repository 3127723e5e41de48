"""The status of PodDisruptionBudgets, after Kubernetes' pkg/controller/disruption."""

import math
from collections import Counter

from ..eviction import budgets_of
from ..objects import EMPTY, controller_of, is_ready, is_terminating, key_of, labels_of
from ..selectors import Selection, from_label_selector
from .base import Controller, owner_key
from .replicas import KINDS as SCALABLE_KINDS

# How long an evicted pod that is not deleted still counts as disrupted.
DELETION_TIMEOUT = 120


class Members:
    """The pods that one budget selects."""

    def __init__(self):
        self.count = 0
        self.healthy = set()
        # Pods by their controller's (kind, key).
        self.owners = Counter()

    def add(self, pod, step=1):
        self.count += step
        if step > 0 and is_ready(pod) and not is_terminating(pod):
            self.healthy.add(pod["metadata"]["name"])
        else:
            self.healthy.discard(pod["metadata"]["name"])
        if owner := controller_of(pod):
            identity = owner["kind"], owner_key(pod, owner)
            self.owners[identity] += step
            if not self.owners[identity]:
                del self.owners[identity]

    def remove(self, pod):
        self.add(pod, -1)


class BudgetController(Controller):
    name = "disruption-controller"

    def __init__(self, api):
        super().__init__(api)
        self._members = {}
        api.listen(self._budget_changed, "PodDisruptionBudget")
        api.listen(self._pod_changed, "Pod")

    def _budget_changed(self, who, verb, old, new):
        if new is None or who == self.name:
            return
        key = key_of(new)
        if old is None or old["spec"] is not new["spec"]:
            self._members[key] = Members()
            if "selector" in new["spec"]:
                selection = Selection("Pod", new["metadata"]["namespace"], from_label_selector(new["spec"]["selector"]))
                for pod_key in selection.keys(self.store):
                    self._members[key].add(self.store.tables["Pod"][pod_key])
        if verb == "evict":
            self.clock.after(DELETION_TIMEOUT, self.enqueue, key)
        self.enqueue(key)

    def _pod_changed(self, who, verb, old, new):
        if not self.store.keys("PodDisruptionBudget", "namespace", (new or old)["metadata"]["namespace"]):
            return
        before = self._budget_keys(old)
        after = before if old and new and labels_of(old) is labels_of(new) else self._budget_keys(new)
        for key in before:
            self._members[key].remove(old)
            self.enqueue(key)
        for key in after:
            self._members[key].add(new)
            self.enqueue(key)

    def _budget_keys(self, pod):
        return [key_of(budget) for budget in budgets_of(self.store, pod)] if pod else []

    def sync(self, key):
        budget = self.store.tables["PodDisruptionBudget"].get(key)
        if budget is None:
            return
        spec, members = budget["spec"], self._members[key]
        needs_scale = "maxUnavailable" in spec or isinstance(spec.get("minAvailable"), str)
        owners = [self.store.tables[kind].get(key) if kind in SCALABLE_KINDS else None for kind, key in members.owners]
        if needs_scale and None in owners:
            # DaemonSets and Jobs have no scale. The real controller then allows nothing, and updates no count.
            failure = {"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed"}
            self.set_status(budget, budget["status"] | {"disruptionsAllowed": 0, "conditions": [failure]})
            return
        if needs_scale:
            expected = sum(owner["spec"]["replicas"] for owner in owners)
        else:
            expected = members.count if "minAvailable" in spec else 0
        if "maxUnavailable" in spec:
            desired = max(expected - _amount(spec["maxUnavailable"], expected), 0)
        else:
            desired = _amount(spec.get("minAvailable", 0), expected)
        disrupted = self._still_disrupted(budget)
        healthy = len(members.healthy) - sum(name in members.healthy for name in disrupted)
        allowed = max(healthy - desired, 0) if expected else 0
        outcome = {"status": "True", "reason": "SufficientPods"}
        if not allowed:
            outcome = {"status": "False", "reason": "InsufficientPods"}
        status = {
            "observedGeneration": budget["metadata"]["generation"],
            "disruptionsAllowed": allowed,
            "currentHealthy": healthy,
            "desiredHealthy": desired,
            "expectedPods": expected,
            "conditions": [{"type": "DisruptionAllowed", **outcome}],
        }
        self.set_status(budget, status | {"disruptedPods": disrupted} if disrupted else status)

    def _still_disrupted(self, budget):
        pods, namespace = self.store.tables["Pod"], budget["metadata"]["namespace"]
        return {
            name: time
            for name, time in budget["status"].get("disruptedPods", EMPTY).items()
            if (pod := pods.get(f"{namespace}/{name}"))
            and not is_terminating(pod)
            and time > self.clock.timestamp(-DELETION_TIMEOUT)
        }


def _amount(value, total):
    return math.ceil(int(value.removesuffix("%")) * total / 100) if isinstance(value, str) else value
