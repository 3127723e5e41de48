"""Packs one call of our node code into a program that needs only Python's standard library."""

import base64
import json
import re
import zlib
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...module_utils.base.errors import Json

SOURCES = Path(__file__).parents[2] / "module_utils"
MARKER = "npuops-answer:"


def _pack(value: object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value).encode())).decode()


@cache
def _packed_sources() -> str:
    names = {path: ".".join(path.relative_to(SOURCES).with_suffix("").parts) for path in sorted(SOURCES.rglob("*.py"))}
    return _pack({f"npuops_node.{name}": path.read_text(encoding="utf-8") for path, name in names.items()})


@cache
def head() -> str:
    """The part that every call shares."""
    return (SOURCES / "base/bootstrap.py").read_text(encoding="utf-8") + f"\nSOURCES = {_packed_sources()!r}\n"


def module_of(call: partial[Any]) -> str:
    return call.func.__module__.rpartition(".module_utils.")[2]


def source_of(call: partial[Any]) -> Path:
    return SOURCES / f"{module_of(call).replace('.', '/')}.py"


def build(call: partial[Any], job: str, wait: float) -> bytes:
    request = {
        "module": module_of(call),
        "function": call.func.__name__,
        "arguments": call.keywords,
        "job": job,
        "wait": wait,
    }
    return f"{head()}start({MARKER!r}, SOURCES, {_pack(request)!r})\n".encode()


def read_answer(output: str) -> Json | None:
    match = re.search(rf"^{MARKER}(\{{.*\}})\s*$", output, re.MULTILINE)
    return json.loads(match[1]) if match else None
