from __future__ import annotations

from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, ClassVar

from ..module_utils.ascend import roce
from ..plugin_utils import inputs
from ..plugin_utils.action_base import ProvisionAction, as_problems
from ..plugin_utils.cluster import pods
from ..plugin_utils.cluster.read import read_node, read_pods
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.maintenance import drain, leases, withdrawal
from ..plugin_utils.maintenance.budget import Claim
from ..plugin_utils.maintenance.ledger import NodeLedger, claim_on
from ..plugin_utils.model import Json, Pending, Problem, listing
from ..plugin_utils.network import checks, ports
from ..plugin_utils.network.fleet import IN_MAINTENANCE, Member

# A port takes a moment to reach its detect address.
SETTLE_SECONDS = 30


class ActionModule(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {"step": {"type": "str", "choices": ["read", "set", "ping"], "required": True}}

    def act(self, **arguments: Any) -> Json:
        """Never fails: the host still has its row in the table."""
        if arguments["step"] == "read":
            return self._read_other()
        self.member: Member = self.store.get(f"roce {self.host}")
        changed = False
        try:
            changed = self._set() if arguments["step"] == "set" else self._ping()
        except ProvisionError as error:
            self.member.plan.problems += as_problems(error)
            self.member.pending = isinstance(error, Pending)
        self.store.put(f"roce {self.host}", self.member)
        return {"changed": changed}

    def _read(self) -> Json:
        return self.facts(inputs.parse({}), roce=True)

    def _read_other(self) -> Json:
        try:
            self.store.put(f"other {self._task.delegate_to}", self._read())
        except ProvisionError as error:
            return {"unread": str(error)}
        return {}

    def _ping(self) -> bool:
        targets = {str(device): address for device, (__, address) in self.member.pings.items()}
        said = self.link.call(partial(roce.ping, targets=targets), code="roce")
        self.member.unanswered = [device for device in self.member.pings if not ports.answered(said[str(device)])]
        return False

    def _set(self) -> bool:
        step = self.member.plan.arguments().get("roce")
        if self.progress.node:
            self._set_while_cordoned(step)
        elif step:
            self._configure(step)
        if step:
            self._settle()
        return True

    def _set_while_cordoned(self, step: Json | None) -> None:
        """No job may land between our look and our change. Nothing is evicted."""
        ledger = NodeLedger(self.kube, self.store, self.waiter, count_down_nodes=False)
        name = self.progress.node
        self.take_lease(leases.of_node(name), self.seen.settings.slot_timeout)
        with ExitStack() as undo:
            undo.callback(self.give_back_lease, leases.of_node(name))
            node = read_node(self.kube, name)
            claim = claim_on(node) or Claim(name, self.seen.cards.chip, in_budget=False, cordoned=not node.cordoned)
            if claim.touched:
                raise Pending(IN_MAINTENANCE)
            ledger.put(claim)
            undo.callback(ledger.drop, claim)
            if step:
                self._configure(step)

    def _configure(self, step: Json) -> None:
        # Mending the file alone disturbs no job.
        if step["commands"] and (problems := self._jobs()):
            raise Pending(*problems)
        self.link.call(partial(roce.configure, **step), code="roce")

    def _jobs(self) -> list[Problem]:
        holders = self.observe_again().facts["driver"]["holders"]
        daemons = withdrawal.card_daemons(self.store.get("cluster")[0].workloads, with_driver=True)
        running = read_pods(self.kube, self.progress.node) if self.progress.node else []
        jobs = [
            f"pod {pods.name_of(pod)}"
            for pod in running
            if not pods.belongs_to(pod, daemons) and (pods.cards_of(pod) or pods.has_process(pod, holders))
        ]
        # With no cluster to ask, a pod's process counts like any other.
        outside = [item | {"in_pod": item["in_pod"] and bool(self.progress.node)} for item in holders]
        problem = Problem(
            "card-in-use", f"{listing(jobs)} holds a card", "no job on the cards", "let it finish, and run again"
        )
        return [problem] * bool(jobs) + drain.work_at_risk(drain.Occupants(), outside, [])

    def _settle(self) -> None:
        def look() -> list[Problem]:
            self.member.ports = ports.read(self._read()["roce"])
            return [
                item for port in self.member.ports for item in checks.port_problems(port) if item.code == "roce-health"
            ]

        # What is still wrong then is named with the other checks.
        with suppress(Pending):
            self.waiter.until(
                "the ports to come up", look, min(SETTLE_SECONDS, self.seen.settings.verify_timeout), error=Pending
            )
        for port in (port for port in self.member.ports if port.live != self.member.wanted[port.device]):
            found = f"chip {port.device} has {port.live} after it was set"
            needed = str(self.member.wanted[port.device])
            self.member.plan.block("roce-not-set", found, needed, "read /var/log/hccn_tool/hccn_config.log")
