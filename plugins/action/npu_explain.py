from __future__ import annotations

from typing import Any

from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.cluster import pods
from ..plugin_utils.cluster.client import Kube
from ..plugin_utils.cluster.read import read_nodes
from ..plugin_utils.errors import InputError
from ..plugin_utils.flavors import objects, placement, workload
from ..plugin_utils.flavors.plan import read_catalog
from ..plugin_utils.flavors.read import read_usage
from ..plugin_utils.model import Json, Problem, listing


class ActionModule(ProvisionAction):
    FOR_FLEET = True

    def act(self, **_: Any) -> Json:
        settings = self.read_settings()
        self.kube = Kube(settings.fleet.kubeconfig, settings.fleet.kube_context)
        namespace, name = settings.explain.split("/")
        cause = self._cause(namespace, name, settings.flavors_namespace)
        show(f"{settings.explain}: {cause or 'nothing keeps it from a Node'}")
        return {"cause": vars(cause) if cause else {}}

    def _cause(self, namespace: str, name: str, catalog_namespace: str) -> Problem | None:
        pod = self.kube.get(f"/api/v1/namespaces/{namespace}/pods/{name}")
        if pod.get("spec", {}).get("nodeName"):
            waiting = Problem(
                "starting", pods.describe(pod), "its containers to start", "see its events; it has its Node"
            )
            return waiting if pod["status"]["phase"] == "Pending" else None
        if pod:
            unclaimed = Problem(
                "scheduler", pods.describe(pod), "a Node, and one has room", f"check {pod['spec']['schedulerName']}"
            )
            return self._placement(pod["spec"]) or unclaimed
        if deployment := self.kube.get(f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}"):
            complete = deployment.get("status", {}).get("readyReplicas", 0) >= deployment["spec"]["replicas"]
            missing = deployment.get("status", {}).get("replicas", 0) < deployment["spec"]["replicas"]
            spec = deployment["spec"]["template"]["spec"]
            return None if complete else self._for_a_new_pod(namespace, spec) if missing else self._placement(spec)
        flavor = read_catalog(self.kube.get(objects.path_of("ConfigMap", catalog_namespace, objects.CATALOG))).get(name)
        if not flavor:
            raise InputError(f"npu_explain: there is no pod, Deployment or flavor {name} for the namespace {namespace}")
        if "absent" in flavor:
            return Problem(**flavor["absent"])
        if namespace not in flavor["tenants"]:
            return Problem(
                "scope",
                f"{name} is offered to {listing(flavor['tenants'])}",
                f"{namespace} among its tenants",
                "add it",
            )
        return self._for_a_new_pod(namespace, workload.pod_spec(flavor))

    def _for_a_new_pod(self, namespace: str, spec: Json) -> Problem | None:
        """A quota keeps a pod from being made at all, so it is never the reason for one that exists."""
        return placement.over_quota(
            spec, self.kube.items(objects.path_of("ResourceQuota", namespace))
        ) or self._placement(spec)

    def _placement(self, spec: Json) -> Problem | None:
        return placement.obstacle(spec, list(read_nodes(self.kube).values()), read_usage(self.kube))
