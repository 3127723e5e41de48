from __future__ import annotations

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from ansible.utils.display import Display

from ..module_utils.system import package_store
from ..plugin_utils import preflight, summary
from ..plugin_utils.action_base import ProvisionAction, as_problems, show
from ..plugin_utils.bundle import manifest
from ..plugin_utils.cluster import rights
from ..plugin_utils.cluster.client import Kube
from ..plugin_utils.cluster.read import read_budgets, read_cluster, read_nodes, read_occupants
from ..plugin_utils.cluster.state import Cluster
from ..plugin_utils.errors import InputError, ProvisionError
from ..plugin_utils.model import OURS, Failure, Json, Plan, Problem
from ..plugin_utils.monitoring import dashboards
from ..plugin_utils.observation import Observation, Unobserved
from ..plugin_utils.plan import tags
from ..plugin_utils.plan.choices import fleet_settings
from ..plugin_utils.plan.context import SCOPES, Run
from ..plugin_utils.plan.fleet import plan_fleet
from ..plugin_utils.plan.fleet_plan import FleetPlan
from ..plugin_utils.plan.node_plan import NodePlan
from ..plugin_utils.run_store import FleetRun, NodeRun
from ..plugin_utils.settings import FleetSettings

NOTHING: Json = {
    **{name: [] for name in ("questions", "steps", "afterwards")},
    **dict.fromkeys(("has_cluster", "touches_cluster", "monitors", "resumes"), False),
}


class ActionModule(ProvisionAction):
    FOR_FLEET = True
    ARGUMENTS: ClassVar[Json] = {
        "entry": {"type": "str", "choices": sorted(SCOPES), "default": "site"},
        "again": {"type": "bool", "default": False},
    }

    def act(self, **arguments: Any) -> Json:
        self._probes: Json = {}
        names = list(map(str, self.variables["ansible_play_batch"]))
        if not self.in_lockstep:
            found = "this play's strategy lets a host start before the others are observed"
            raise Failure(Problem("strategy", found, "one plan for all hosts", "set `strategy: linear` on the play"))
        everything = [self.store.get(f"seen {name}") for name in names]
        hosts = [item for item in everything if isinstance(item, Observation)]
        unobserved = [item for item in everything if isinstance(item, Unobserved)]
        run = Run(str(arguments["entry"]), left_out=self.left_out_by_tags(arguments["entry"]))
        if run.left_out and not run.parts:
            show(f"The tags leave nothing for npuops.provision to do. Its tags: {', '.join(sorted(tags.SELECTS))}")
            return {"busy": []}
        fleet = FleetRun(run, [item.host for item in everything if item])
        if not hosts:
            self.store.put("fleet", fleet)
            for item in unobserved:
                self.store.put(f"run {item.host}", NodeRun(item.host, NodePlan(problems=[item.problem])))
            return NOTHING | {"busy": fleet.hosts}
        settings, __ = fleet_settings(hosts)
        if arguments["again"]:
            fleet.run = self.fleet.run
            cluster, problems = self.store.get("cluster")
        else:
            fleet.run = self._describe_run(fleet, settings)
            cluster, problems = self._read(settings)
            try:
                fleet.run = replace(fleet.run, dashboards=dashboards.read_all(settings.dashboards))
            except InputError as error:
                problems += as_problems(error)
        plan = plan_fleet(hosts, unobserved, cluster, fleet.run, problems)
        if not (arguments["again"] or fleet.run.reads_only) and self._look_closer(
            settings, plan, cluster, problems, fleet.run
        ):
            plan = plan_fleet(hosts, unobserved, cluster, fleet.run, problems)
        # An answer can change which packages are needed.
        while not fleet.run.reads_only and self._probe_here(hosts, plan):
            plan = plan_fleet(hosts, unobserved, cluster, fleet.run, problems)
        self.store.put("cluster", (cluster, problems))
        self._keep(fleet, plan, hosts, cluster)
        if fleet.run.reads_only:
            return {}
        # Nothing that a damaged bundle holds is sent to a node.
        damaged = any(problem.code == "bundle-damaged" for problem in problems)
        questions = [host.host for host in hosts if not damaged and preflight.questions(host, plan.nodes[host.host])]
        view = self._view(plan, settings, fleet.run)
        if questions:
            return view | {"questions": questions, "busy": fleet.hosts}
        show(summary.describe(f"Plan for the fleet ({settings.operator_delivery})", plan.cluster))
        if plan.afterwards.steps:
            show(summary.describe("After the nodes", Plan(plan.afterwards.steps)))
        # In our own playbooks a host with nothing to do takes no further task, so its plan is shown here.
        leaving = self.variables.get("__npu_plan_in_playbook") and not arguments["again"]
        # The fleet's one task sets the labels.
        shared = set() if self._task.check_mode else {"labels"}
        idle = [
            host
            for host in hosts
            if leaving and not ((own := plan.nodes[host.host]).problems or own.steps.keys() - shared)
        ]
        if idle:
            show("\n".join(summary.describe_host(host.host, plan.nodes[host.host], host.hardware) for host in idle))
        self.store.put("idle", [host.host for host in idle])
        busy = set(fleet.hosts) - {host.host for host in idle}
        return view | {"busy": sorted(busy), "changed": self._task.check_mode and bool(view["steps"])}

    def _view(self, plan: FleetPlan, settings: FleetSettings, run: Run) -> Json:
        """What the roles see."""
        steps, nodes = plan.cluster.arguments(), [item.arguments() for item in plan.nodes.values()]
        exports = settings.dashboard_dir and "monitoring" in run.parts and not plan.cluster.problems
        return NOTHING | {
            "steps": list(steps),
            "afterwards": list(plan.afterwards.steps),
            "has_cluster": settings.has_cluster,
            "touches_cluster": bool(steps.keys() - {"monitoring"}) or any("labels" in item for item in nodes),
            "monitors": "monitoring" in steps or bool(exports),
            "resumes": any(item.get("maintenance", {}).get("resuming") for item in nodes),
        }

    def _look_closer(
        self, settings: FleetSettings, draft: FleetPlan, cluster: Cluster, problems: list[Problem], run: Run
    ) -> bool:
        """Read what only a plan with steps needs: the bundle, our rights, and the pods that a drain will meet."""
        steps = {name for part in (draft.cluster, *draft.nodes.values()) for name in part.steps}
        if not steps and not run.uninstalling:
            return False
        if settings.bundle and steps - {"verify", "labels", "monitoring"} and not run.uninstalling:
            held = manifest.load(settings.bundle)
            problems += manifest.damage(settings.bundle, held)
            self._probes = {str(Path(settings.bundle, name)): entry for name, entry in held.files.items()}
        if not cluster.namespaces:
            return bool(problems)
        draining = {draft.node_names[host] for host, plan in draft.nodes.items() if "maintenance" in plan.steps}
        try:
            kube = Kube(settings.kubeconfig, settings.kube_context)
            problems += rights.missing(kube, settings, steps)
            if draining:
                cluster.pods, cluster.budgets = read_occupants(kube, draining), read_budgets(kube)
            if run.uninstalling and rights.allowed(kube, "list", "secrets"):
                copies = kube.items("/api/v1/secrets", labelSelector=",".join(map("=".join, OURS.items())))
                cluster.copied_secrets = [{"metadata": item["metadata"]} for item in copies]
        except ProvisionError as error:
            problems += as_problems(error)
        return True

    def _probe_here(self, hosts: list[Observation], draft: FleetPlan) -> bool:
        """A package on the controller is hashed once, however many hosts want it, and takes no task on any."""
        probed = False
        for host in hosts:
            packages = preflight.questions(host, draft.nodes[host.host]).get("packages", [])
            for path in (item["source"] for item in packages if item["kind"] == "controller"):
                self._probes[path] = host.sources[path] = self._probes.get(path) or package_store.probe(path)
                self.store.put(f"seen {host.host}", host)
                probed = True
        return probed

    def _describe_run(self, fleet: FleetRun, settings: FleetSettings) -> Run:
        paths = [*settings.operator_uploads, settings.operator_chart, settings.nfd_chart, settings.mindcluster_package]
        present = [path for path in paths if Path(path).is_file()]
        login = [
            self._templar.template(self.variables.get(f"npu_platform_{name}", ""))
            for name in ("token", "username", "password")
        ]
        partial = len(fleet.hosts) < len(self.variables["groups"]["all"])
        batched = len(self.variables["ansible_play_batch"]) < len(self.variables["ansible_play_hosts"])
        return replace(
            fleet.run,
            partial=partial,
            check_mode=self._task.check_mode,
            limited=partial and (batched or bool(self.variables.get("ansible_limit"))),
            proven=self.store.get("proven", frozenset()),
            programs=frozenset(filter(shutil.which, ("helm", "violet"))),
            files={
                path: package_store.sha256_of(Path(path)) if path == settings.mindcluster_package else ""
                for path in present
            },
            platform_login=bool(login[0] or all(login[1:])),
        )

    def _read(self, settings: FleetSettings) -> tuple[Cluster, list[Problem]]:
        if not settings.has_cluster:
            return Cluster(), []
        if os.environ.get("K8S_AUTH_VERIFY_SSL", "").lower() == "false":
            Display().warning("K8S_AUTH_VERIFY_SSL is off. In AWX, give the Kubernetes credential the cluster's CA.")
        try:
            kube = Kube(settings.kubeconfig, settings.kube_context)
            return replace(read_cluster(kube, settings), nodes=read_nodes(kube)), []
        except ProvisionError as error:
            return Cluster(), as_problems(error)

    def _keep(self, fleet: FleetRun, plan: FleetPlan, hosts: list[Observation], cluster: Cluster) -> None:
        cards = {host.host: host for host in hosts if host.hardware}
        for host, node_plan in plan.nodes.items():
            progress = NodeRun(host, node_plan, vendor=cards[host].cards.vendor if host in cards else "")
            if node := cluster.nodes.get(plan.node_names.get(host, "")):
                progress.node, progress.records = node.name, node.annotations
                progress.allocatable = node.count(next(iter(cards[host].allocatable))) if host in cards else None
            self.store.put(f"run {host}", progress)
        self.store.put("proven", plan.proven)
        self.store.put("other marks", plan.other_marks)
        names = ("choices", "afterwards", "budget", "canaries", "order", "driver_tags")
        settled = {name: getattr(plan, name) for name in names}
        self.store.put("fleet", replace(fleet, plan=plan.cluster, card_count=len(cards), **settled))
