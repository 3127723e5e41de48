from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..module_utils.base import transport
from ..module_utils.base.errors import NodeError
from ..module_utils.system import package_store
from ..plugin_utils import summary
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.bundle import programs
from ..plugin_utils.cluster import milestones, pull_secrets
from ..plugin_utils.cluster.read import read_cluster
from ..plugin_utils.cluster.state import Cluster
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.model import Failure, Json, Plan, Problem
from ..plugin_utils.plan import cluster as cluster_side
from ..plugin_utils.plan import form

# A node that has already failed can keep the whole policy from ever being Ready.
SECONDS_AFTER_A_FAILURE = 10
LEASE = "npuops-cluster"


class ActionModule(ProvisionAction):
    FOR_FLEET = True
    ARGUMENTS: ClassVar[Json] = {
        "until": {"type": "str", "choices": [*milestones.MILESTONES, "healthy"]},
        "afterwards": {"type": "bool", "default": False},
        "turn": {"type": "str", "choices": ["take", "end"]},
    }

    def act(self, **arguments: Any) -> Json:
        if arguments["turn"] == "end":
            self.give_back_lease(LEASE)
            return {}
        if (
            not self.fleet.choices
            or not self.choices.settings.has_cluster
            or self.fleet.plan.problems
            or self.fleet.problems
        ):
            return {"steps": {}}
        self.cluster: Cluster = self.store.get("cluster")[0]
        settings, until = self.choices.settings, arguments["until"]
        if until == "healthy":
            return {} if self._task.check_mode or "verify" not in self.fleet.run.parts else self._await_health()
        plan = self._afterwards() if arguments["afterwards"] else self.fleet.plan
        if arguments["turn"]:
            plan = self._what_is_left()
        if until:
            what, judge = milestones.MILESTONES[until]
            self.waiter.until(
                what, lambda: judge(self.choices, self._reread()), settings.cluster_timeout, milestones.PATIENCE
            )
            plan = cluster_side.plan(self.choices, self.cluster, self.fleet.run, self.fleet.driver_tags)
            if plan.problems:
                raise Failure(*plan.problems)
        steps = plan.arguments()
        for release in (
            release for name in ("nfd_chart", "charts") for release in steps.get(name, {}).get("releases", [])
        ):
            release["chart"] = self._as_file(release)
        access = settings.access
        platform = {"kubeconfig": settings.global_kubeconfig, "context": ""} if settings.global_kubeconfig else access
        return {"steps": steps, "access": access, "platform_access": platform}

    def _what_is_left(self) -> Plan:
        """Job slices and other runs change the cluster's side one after the other, and each does only what remains."""
        self.take_lease(LEASE, 3 * self.choices.settings.cluster_timeout)
        planned, had_policy = self.fleet.plan.steps, bool(self.cluster.policy)
        if not planned.keys() - {"labels", "monitoring", "mlu_plugin"}:
            return self.fleet.plan
        policy, owner = self._reread().policy, self.choices.driver_owner
        if policy and not had_policy and form.managed(policy)["driver"] != (owner == "operator"):
            found = "another run has just given the driver another owner"
            raise Failure(
                Problem("other-run", found, f"the {owner}, as was planned", "run again, or set npu_driver_owner")
            )
        now = cluster_side.plan(self.choices, self.cluster, self.fleet.run, self.fleet.driver_tags)
        if now.problems:
            raise Failure(*now.problems)
        kept = {name: step for name, step in planned.items() if name == "mlu_plugin"}
        return Plan(kept | {name: step for name, step in now.steps.items() if name in planned})

    def _as_file(self, release: Json) -> str:
        chart = str(release["chart"])
        if "://" not in chart:
            return self._from_zip(chart) if release["from_zip"] else chart
        # Fetched apart from the install, so that the proxy never carries the calls to the cluster.
        with transport.through(self.read_settings(only="npu_packages").route):
            return str(programs.pull_chart(chart, release["version"], self.store.folder))

    def _afterwards(self) -> Plan:
        hosts = (self.store.get(f"run {host}") for host in self.fleet.hosts)
        if any(summary.outcome(host, self.fleet, False)[1] for host in hosts):
            show("cluster: its remaining steps are left out, as not every node succeeded")
            return Plan()
        return self.fleet.afterwards

    def _reread(self) -> Cluster:
        if not self.fleet.run.verify_only:
            pull_secrets.share(self.kube, self.choices)
        nodes = self.cluster.nodes
        self.cluster = read_cluster(self.kube, self.choices.settings)
        self.cluster.nodes = nodes
        return self.cluster

    def _await_health(self) -> Json:
        hosts = [self.store.get(f"run {host}") for host in self.fleet.hosts]
        hosts = [host for host in hosts if host.vendor == "ascend"]
        working = [host for host in hosts if not (host.all_problems or host.plan.skipped or host.plan.unfinished)]
        managed = self.choices.settings.operator_delivery == "managed"
        if not working and (self.fleet.card_count or not managed):
            return {}

        def health(cluster: Cluster) -> list[Problem]:
            return cluster_side.health(self.choices, cluster, bool(working))

        rotated = not self.fleet.run.verify_only and pull_secrets.share(self.kube, self.choices)
        if (
            self.fleet.plan.steps
            or self.fleet.afterwards.steps
            or any(host.plan.steps for host in working)
            or health(self.cluster)
        ):
            timeout = self.choices.settings.cluster_timeout
            hurry = self.fleet.run.verify_only or len(working) < len(hosts)
            timeout = min(timeout, SECONDS_AFTER_A_FAILURE) if hurry else timeout
            self.waiter.until("the cluster's components", lambda: health(self._reread()), timeout)
        return {"changed": rotated}

    def _from_zip(self, chart: str) -> str:
        archive = Path(self.choices.settings.mindcluster_package)
        try:
            charts = {path.name.lower(): path for path in package_store.extract(archive, self.store.folder, ".tgz")}
        except NodeError as error:
            raise ProvisionError(str(error)) from error
        if chart not in charts:
            raise ProvisionError(f"{archive} holds no {chart}. Name Huawei's own zip in npu_mindcluster_package.")
        return str(charts[chart])
