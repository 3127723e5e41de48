"""What is wrong, as a user reads it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from .redaction import redact

# A wait makes the same problem at each look.
_redact = lru_cache(maxsize=1024)(redact)


@dataclass(frozen=True)
class Problem:
    code: str
    found: str
    needed: str
    fix: str
    # It speaks against the release that was just installed. Nothing else starts a rollback.
    evidence: bool = False

    def __post_init__(self) -> None:
        # It also goes into events and annotations.
        for name in ("found", "needed", "fix"):
            object.__setattr__(self, name, _redact(getattr(self, name)))

    def __str__(self) -> str:
        return f"[{self.code}] Found: {self.found}. Needed: {self.needed}. Fix: {self.fix}."

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "found": self.found, "needed": self.needed, "fix": self.fix}


def as_evidence(problems: Iterable[Problem]) -> list[Problem]:
    return [replace(problem, evidence=True) for problem in problems]


def listing(names: Iterable[object], most: int = 8) -> str:
    items = list(map(str, names))
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
