"""Adds to a problem its likely cause, and the command to run."""

import shlex
from collections.abc import Iterable
from functools import cache

from ...core import datafile
from ...core.findings import Problem
from ...vendors import registry
from .rows import Finding


def explained(problems: Iterable[Problem], host: str = "all", node: str = "") -> list[Finding]:
    findings = []
    for problem in dict.fromkeys(problems):
        cause, pattern = _remedies().get(problem.code, _remedies()["other"])
        command = pattern.format(host=shlex.quote(host), node=shlex.quote(node or host)).removesuffix(" --limit all")
        findings.append(Finding(problem.code, problem.found, problem.needed, problem.fix, cause, command))
    return findings


@cache
def _remedies() -> dict[str, tuple[str, str]]:
    found: dict[str, tuple[str, str]] = {}
    for table in (datafile.load(__file__, "remedies"), *registry.tables("remedies").values()):
        for entry in table:
            remedy = found[entry["like"]] if "like" in entry else (entry["cause"], entry["command"])
            found |= dict.fromkeys(entry["codes"], remedy)
    return found
