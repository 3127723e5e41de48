"""An API server with its controllers and kubelets, and what an administrator does to it."""

from .api_server import ApiServer
from .controllers.base import PodCounts
from .controllers.budgets import BudgetController
from .controllers.daemon_sets import DaemonSetController
from .controllers.garbage import GarbageCollector
from .controllers.jobs import JobController
from .controllers.node_lifecycle import NodeLifecycleController
from .controllers.replicas import ReplicaController
from .controllers.scheduler import Scheduler
from .kubelet import Behaviour, Kubelet
from .objects import is_terminating, merged

ADMINISTRATOR = "administrator"
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
RUNS_FOR_EVER = Behaviour()


class Cluster:
    def __init__(self, clock, behaviour_of=lambda pod: RUNS_FOR_EVER, number=0, serves_watches=True):
        """`behaviour_of(pod)` gives a Behaviour each time that a kubelet starts the pod's containers."""
        self.clock = clock
        self.behaviour_of = behaviour_of
        self.api = api = ApiServer(clock, number, serves_watches)
        self.store = api.store
        self.kubelets = api.kubelets
        counts = PodCounts(api.store)
        self.lifecycle = NodeLifecycleController(api)
        # Each controller stays alive as a listener.
        ReplicaController(api, counts)
        DaemonSetController(api, counts)
        JobController(api)
        Scheduler(api)
        BudgetController(api)
        GarbageCollector(api)
        api.listen(self._tell_kubelet, "Pod")

    def _tell_kubelet(self, who, verb, old, new):
        if old is None or new is None or verb == "bind" or is_terminating(new):
            pod = new or old
            if kubelet := self.kubelets.get(pod["spec"].get("nodeName")):
                kubelet.pod_changed(pod)

    def add_node(self, name, labels=None, allocatable=None, taints=(), control_plane=False):
        labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **(labels or {})}
        if control_plane:
            labels[CONTROL_PLANE] = ""
            taints = [*taints, {"key": CONTROL_PLANE, "effect": "NoSchedule"}]
        kubelet = Kubelet(self, name)
        for resource, count in (allocatable or {}).items():
            kubelet.set_allocatable(resource, count)
        kubelet.register({"name": name, "labels": labels}, {"taints": list(taints)})
        return kubelet

    def create(self, manifest):
        """Create the object, and its namespace if that is missing."""
        namespace = manifest["metadata"].get("namespace")
        if namespace and namespace not in self.store.tables["Namespace"]:
            self.api.create(ADMINISTRATOR, "Namespace", {"metadata": {"name": namespace}})
        return self.api.create(ADMINISTRATOR, manifest["kind"], merged(None, manifest))

    def cordon(self, name):
        """As kubectl does it: a Node that is already cordoned is not changed, and keeps its field manager."""
        return self._set_unschedulable(name, True)

    def uncordon(self, name):
        return self._set_unschedulable(name, None)

    def _set_unschedulable(self, name, value):
        body = {"spec": {"unschedulable": value}}
        return self.api.request("PATCH", f"/api/v1/nodes/{name}", {"fieldManager": "kubectl"}, body, ADMINISTRATOR)
