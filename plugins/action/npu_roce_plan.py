from __future__ import annotations

import copy
import socket
from contextlib import suppress
from dataclasses import fields
from typing import Any, ClassVar

from ..plugin_utils import driver_status, inputs, summary
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.cluster.client import retry_conflicts
from ..plugin_utils.cluster.state import Cluster, Node
from ..plugin_utils.model import Failure, Json, Plan
from ..plugin_utils.network import assign, changes, ports
from ..plugin_utils.network.fleet import IN_MAINTENANCE, Member, Wishes, machine_of
from ..plugin_utils.network.ledger import Ledger
from ..plugin_utils.observation import Observation
from ..plugin_utils.run_store import NodeRun


class ActionModule(ProvisionAction):
    FOR_FLEET = True
    ARGUMENTS: ClassVar[Json] = {"others_read": {"type": "bool", "default": False}}

    def act(self, **arguments: Any) -> Json:
        if self.fleet.plan.problems:
            raise Failure(*self.fleet.plan.problems)
        self.cluster: Cluster = self.store.get("cluster", (Cluster(), []))[0]
        self.conf: dict[str, str] = {}
        self.members = [self._member(self.store.get(f"run {host}")) for host in self.fleet.hosts]
        self.left_out = self._left_out()
        if not any(member.ports for member in self.members):
            return self._keep(self.members, changed=False)
        if not arguments["others_read"] and (others := self._worth_reading()):
            return {"others": others}
        return retry_conflicts(self._plan)

    def _member(self, progress: NodeRun) -> Member:
        seen, node = self.store.get(f"seen {progress.host}"), self.cluster.nodes.get(progress.node)
        member = Member(progress.host, "", [], plan=Plan(problems=list(progress.plan.problems)))
        if not isinstance(seen, Observation):
            return member
        member.machine = machine_of(seen.facts)
        if not seen.hardware or seen.cards.chip not in ports.CHIPS:
            return member
        member.wishes = Wishes(**{item.name: getattr(seen.settings, f"roce_{item.name}") for item in fields(Wishes)})
        member.address = seen.settings.host_address or (node.address if node else self._address_of(progress.host))
        member.super_pod = seen.cards.labels.get("accelerator-type", "").endswith("super-pod")
        member.skipped = progress.plan.skipped
        member.in_run = not member.skipped
        # A sick chip can still be given its address; one that is not listed would shift the others' in a list.
        member.plan.problems += [
            item for item in driver_status.problems(seen.driver, seen.cards, "") if item.code != "chip-health"
        ]
        if facts := seen.facts.get("roce"):
            member.ports, self.conf[member.host] = ports.read(facts), facts["conf"]
            self._check(member, seen, node)
        return member

    def _check(self, member: Member, seen: Observation, node: Node | None) -> None:
        errors = [port.error for port in member.ports if port.error]
        if errors or (len(member.ports) != seen.cards.chip_count and not member.plan.problems):
            found = (
                f"hccn_tool says: {errors[0].rstrip('.')}"
                if errors
                else f"`npu-smi info -m` lists {len(member.ports)} chips"
            )
            member.plan.block("hccn-tool", found, "an answer for each chip", "run it by hand on the node")
        if seen.facts["roce"]["conf_is_link"]:
            member.plan.block("hccn-tool", "/etc/hccn.conf is a link", "a plain file", "replace it with a copy")
        claim = node.record("maintenance") if node else {}
        if claim.get("touched"):
            member.plan.problems.append(IN_MAINTENANCE)
        elif claim:
            member.plan.add("release", "uncordon it, as an interrupted run left it")

    def _address_of(self, host: str) -> str:
        with suppress(OSError, UnicodeError):
            return socket.gethostbyname(self.variables["hostvars"][host].get("ansible_host", host))
        return ""

    def _left_out(self) -> list[str]:
        inside = set(self.fleet.hosts)
        return [host for host in self.hosts_matching(self.read_settings(only="npu_hosts").hosts) if host not in inside]

    def _ledger(self) -> Ledger:
        settings = self.choices.settings
        return Ledger(self.kube if settings.has_cluster else None, settings.roce_ledger)

    def _worth_reading(self) -> list[str]:
        """Of the hosts left out: those that the ledger has never seen, and one to compare and ping with."""
        known = self._ledger().hosts if self.left_out else {}
        peers = [host for host in self.left_out if known.get(host, {}).get("addresses")]
        return [host for host in self.left_out if host not in known] + peers[:1]

    def _others(self) -> list[Member]:
        others = []
        for host in self.left_out:
            if facts := self.store.get(f"other {host}"):
                wishes = Wishes(fabric=str(self.variables["hostvars"][host].get("npu_roce_fabric", "")).strip())
                others.append(
                    Member(
                        host,
                        machine_of(facts),
                        ports.read(facts["roce"]) if facts.get("roce") else [],
                        wishes,
                        in_run=False,
                    )
                )
        return others

    def _plan(self) -> Json:
        ledger, members = self._ledger(), copy.deepcopy(self.members) + self._others()
        names = {*self.fleet.hosts, *self.left_out}
        kept = {
            host: entry
            for host, entry in ledger.hosts.items()
            if host in names or host not in self.choices.settings.roce_release
        }
        listed = {
            host: inputs.parse_one("npu_roce_addresses", self.variables["hostvars"][host].get("npu_roce_addresses"))
            for host in self.left_out
        }
        seen = {member.host for member in members if member.machine}
        unknown = sorted(names - seen - kept.keys())
        hosts = assign.assign([member for member in members if member.machine], kept, listed, unknown)
        for member in (member for member in members if member.in_run and not member.plan.problems):
            changes.plan(member, self.conf.get(member.host, ""))
        # Written first, so that an address is never in use without being on record.
        return self._keep(members, not self._task.check_mode and ledger.save(hosts))

    def _keep(self, members: list[Member], changed: bool) -> Json:
        for member in members:
            self.store.put(f"roce {member.host}", member)
        self.store.put("roce hosts", [member.host for member in members])
        shown = [member for member in members if member.in_run and (member.ports or member.plan.problems)]
        show("\n".join(summary.describe(f"Plan for {member.host}", member.plan) for member in shown))
        changing = [member.host for member in members if member.plan.arguments()]
        return {"others": [], "changing": changing, "changed": changed or (self._task.check_mode and bool(changing))}
