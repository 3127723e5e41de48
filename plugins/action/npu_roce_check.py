from __future__ import annotations

import json
from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils import local_files, summary
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.model import Json, Problem, listing
from ..plugin_utils.network import checks, rank_table
from ..plugin_utils.network.fleet import Member

COLUMNS = ("host", "chips", "first", "last", "pings", "status", "detail")


class ActionModule(ProvisionAction):
    FOR_FLEET = True
    ARGUMENTS: ClassVar[Json] = {"pinged": {"type": "bool", "default": False}}

    def act(self, **arguments: Any) -> Json:
        members: list[Member] = [self.store.get(f"roce {host}") for host in self.store.get("roce hosts")]
        # A host whose addresses are refused, or are yet to be set, would only confuse its neighbours' results.
        settled = [member for member in members if not member.plan.problems and not self._is_planned(member)]
        if not arguments["pinged"]:
            checks.plan_pings(settled)
            for member in settled:
                self.store.put(f"roce {member.host}", member)
            return {"pinging": [member.host for member in settled if member.pings]}
        found, ours = checks.judge(settled), set(self.fleet.hosts)
        rows = {item.host: self._row(item, found.get(item.host, [])) for item in members if item.host in ours}
        changed, problems = self._write_rank_table({member.host: member for member in members}, rows)
        failures = {
            host: "\n".join(str(Problem(**item)) for item in row["problems"])
            for host, row in rows.items()
            if row["problems"]
        }
        show(summary.table(list(rows.values()), COLUMNS))
        return {
            "changed": changed,
            "summary": {"ok": not failures and not problems, "problems": list(map(vars, problems)), "nodes": rows},
            "failures": failures,
            "failure": "\n".join(map(str, problems)),
        }

    def _is_planned(self, member: Member) -> bool:
        return bool(self._task.check_mode and member.plan.steps)

    def _row(self, member: Member, found: list[Problem]) -> Json:
        problems = member.plan.problems + found * member.in_run
        statuses = {
            "unreachable": problems and problems[0].code == "unreachable",
            "pending": member.pending,
            "blocked": member.plan.problems and not member.plan.steps,
            "failed": problems,
            "skipped": member.skipped,
            "planned": self._is_planned(member),
            "ready": member.ports,
            "no port": True,
        }
        planned = member.wanted if self._is_planned(member) else {}
        addresses = {str(port.device): planned.get(port.device, port.live).address for port in member.ports}
        listed = list(addresses.values()) or [""]
        return {
            "host": member.host,
            "chips": len(addresses) or "",
            "first": listed[0],
            "last": listed[-1],
            "pings": f"{len(member.pings) - len(member.unanswered)}/{len(member.pings)}" * bool(member.pings),
            "status": next(status for status, holds in statuses.items() if holds),
            "detail": ", ".join(dict.fromkeys(problem.code for problem in problems)),
            "addresses": addresses,
            "problems": list(map(vars, problems)),
            "notes": member.plan.notes,
        }

    def _write_rank_table(self, members: dict[str, Member], rows: Json) -> tuple[bool, list[Problem]]:
        settings = self.read_settings(only="npu_rank_table")
        if not settings.rank_table or self._task.check_mode:
            return False, []
        group = self.hosts_matching(settings.rank_table_hosts) if settings.rank_table_hosts else self.fleet.hosts
        statuses = {host: rows.get(host, {}).get("status", "not in this run") for host in group}
        ready = [members[host] for host, status in statuses.items() if status == "ready"]
        bad = [f"{host} ({status})" for host, status in statuses.items() if status not in ("ready", "no port")]
        bad += [f"{member.host} (no address; set npu_host_address)" for member in ready if not member.address]
        if bad or not ready:
            found = f"{listing(bad) or 'no host with RoCE ports'} among the rank table's hosts"
            return False, [
                Problem("rank-table", found, "only ready hosts", "mend them, or change npu_rank_table_hosts")
            ]
        show(f"The rank table of {listing(member.host for member in ready)} is in {settings.rank_table}")
        return local_files.update(Path(settings.rank_table), json.dumps(rank_table.build(ready), indent=2) + "\n"), []
