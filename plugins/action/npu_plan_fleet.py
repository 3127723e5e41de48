from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from ..module_utils.package_store import sha256_of
from ..plugin_utils import preflight, summary
from ..plugin_utils.action_base import ProvisionAction, as_problems, show
from ..plugin_utils.cluster import rights
from ..plugin_utils.cluster.client import Kube
from ..plugin_utils.cluster.read import read_cluster, read_nodes
from ..plugin_utils.cluster.state import Cluster
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.model import Json, Problem
from ..plugin_utils.observation import Observation, Unobserved
from ..plugin_utils.plan.choices import fleet_settings
from ..plugin_utils.plan.context import SCOPES, Run
from ..plugin_utils.plan.fleet import FleetPlan, plan_fleet
from ..plugin_utils.plan.node import NodePlan
from ..plugin_utils.run_store import FleetRun, NodeRun
from ..plugin_utils.settings import FleetSettings


class ActionModule(ProvisionAction):
    FOR_FLEET = True
    BYPASS_HOST_LOOP = True
    ARGUMENTS: ClassVar[Json] = {
        "entry": {"type": "str", "choices": sorted(SCOPES), "default": "site"},
        "again": {"type": "bool", "default": False},
    }

    def act(self, **arguments: Any) -> Json:
        names = list(map(str, self.variables["ansible_play_batch"]))
        everything = [self.store.get(f"seen {name}") for name in names]
        hosts = [item for item in everything if isinstance(item, Observation)]
        unobserved = [item for item in everything if isinstance(item, Unobserved)]
        fleet = FleetRun(Run(str(arguments["entry"])), [item.host for item in everything if item])
        if not hosts:
            self.store.put("fleet", fleet)
            for item in unobserved:
                self.store.put(f"run {item.host}", NodeRun(item.host, NodePlan(problems=[item.problem])))
            return {"questions": [], "steps": [], "touches_cluster": False}
        settings, _ = fleet_settings(hosts)
        if arguments["again"]:
            fleet.run = self.fleet.run
            cluster, problems = self.store.get("cluster")
        else:
            fleet.run = self._describe_run(fleet, settings)
            cluster, problems = self._read(settings)
        plan = plan_fleet(hosts, unobserved, cluster, fleet.run, problems)
        steps = {name for part in (plan.cluster, *plan.nodes.values()) for name in part.arguments()}
        if steps and cluster.namespaces and not arguments["again"]:
            problems = rights.missing(Kube(settings.kubeconfig, settings.kube_context), settings, steps)
            plan = plan_fleet(hosts, unobserved, cluster, fleet.run, problems) if problems else plan
        self.store.put("cluster", (cluster, problems))
        self._keep(fleet, plan, hosts, cluster)
        questions = [host.host for host in hosts if preflight.questions(host, plan.nodes[host.host])]
        if not questions:
            show(summary.describe(f"Plan for the fleet ({settings.operator_delivery})", plan.cluster))
        changed = self._task.check_mode and not questions and bool(plan.cluster.arguments())
        touches_cluster = bool(plan.cluster.arguments()) or any(
            "labels" in item.arguments() for item in plan.nodes.values()
        )
        return {
            "questions": questions,
            "steps": list(plan.cluster.arguments()),
            "touches_cluster": touches_cluster,
            "changed": changed,
        }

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
            limited=partial and (batched or bool(self.variables.get("ansible_limit"))),
            programs=frozenset(filter(shutil.which, ("helm", "violet"))),
            files={path: sha256_of(Path(path)) if path == settings.mindcluster_package else "" for path in present},
            platform_login=bool(login[0] or all(login[1:])),
        )

    def _read(self, settings: FleetSettings) -> tuple[Cluster, list[Problem]]:
        if not settings.has_cluster:
            return Cluster(), []
        try:
            kube = Kube(settings.kubeconfig, settings.kube_context)
            return replace(read_cluster(kube, settings), nodes=read_nodes(kube)), []
        except ProvisionError as error:
            return Cluster(), as_problems(error)

    def _keep(self, fleet: FleetRun, plan: FleetPlan, hosts: list[Observation], cluster: Cluster) -> None:
        cards = {host.host: host for host in hosts if host.hardware}
        for host, node_plan in plan.nodes.items():
            node = cluster.nodes.get(plan.node_names.get(host, ""))
            allocatable = node.count(cards[host].cards.resource) if node and host in cards else None
            self.store.put(
                f"run {host}",
                NodeRun(host, node_plan, node.name if node else "", host in cards, allocatable=allocatable),
            )
        for chip, version in plan.proven:
            self.store.put(f"proven {chip} {version}", True)
        self.store.put("other marks", plan.other_marks)
        self.store.put(
            "fleet",
            replace(
                fleet, choices=plan.choices, plan=plan.cluster, card_count=len(cards), driver_tags=plan.driver_tags
            ),
        )
