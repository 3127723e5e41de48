"""Plans every host's addresses, and records them before any is set."""

from copy import deepcopy
from dataclasses import dataclass

from ...apply.session import Session
from ...apply.store import SEEN
from ...config import inputs
from . import assign, changes, members
from .fleet import HOSTS, MEMBER, OUTSIDER, Member
from .ledger import Ledger
from .members import HostVars
from .settings import LedgerSettings, NetworkSettings


@dataclass(frozen=True)
class Planner:
    session: Session
    hostvars: HostVars
    # The hosts of npu_hosts that are not in this run.
    left_out: list[str]
    check_mode: bool

    def members(self) -> list[Member]:
        session = self.session
        return [
            members.of_run(session.progress(host), session.store.get(SEEN.of(host)), self.hostvars)
            for host in session.fleet.hosts
        ]

    def worth_reading(self) -> list[str]:
        """Of the hosts left out: those that the ledger has never seen, and one to compare and ping with."""
        known = self._ledger().hosts if self.left_out else {}
        peers = [host for host in self.left_out if host in known and known[host]["addresses"]]
        return [host for host in self.left_out if host not in known] + peers[:1]

    def plan(self, of_run: list[Member]) -> tuple[list[Member], bool]:
        """The members with their plans, outsiders included, and whether the ledger changed."""
        session, ledger = self.session, self._ledger()
        everyone = deepcopy(of_run) + [item for host in self.left_out if (item := session.store.get(OUTSIDER.of(host)))]
        names, released = {*session.fleet.hosts, *self.left_out}, session.settings.of(LedgerSettings).roce_release
        kept = {host: entry for host, entry in ledger.hosts.items() if host in names or host not in released}
        answered = [member for member in everyone if member.machine]
        unknown = sorted(names - {member.host for member in answered} - kept.keys())
        entries = assign.assign(answered, kept, {host: self._listed(host) for host in self.left_out}, unknown)
        for member in everyone:
            if member.in_run and not member.plan.problems:
                changes.plan(member)
        # Written first, so that an address is never in use without being on record.
        return everyone, not self.check_mode and ledger.save(entries)

    def keep(self, everyone: list[Member]) -> None:
        for member in everyone:
            self.session.store.put(MEMBER.of(member.host), member)
        self.session.store.put(HOSTS, tuple(member.host for member in everyone))

    def _ledger(self) -> Ledger:
        kube = self.session.cluster.kube if self.session.fleet.has_cluster else None
        return Ledger(kube, self.session.settings.of(LedgerSettings).roce_ledger)

    def _listed(self, host: str) -> list[str]:
        raw = self.hostvars[host].get("npu_roce_addresses")
        if inputs.is_unset(raw):
            return []
        return inputs.parse({"npu_roce_addresses": raw}, [NetworkSettings]).of(NetworkSettings).roce_addresses
