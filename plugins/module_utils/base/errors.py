"""The one error of a node's code, and the type of what it is sent and answers."""

from __future__ import annotations

from typing import Any, Dict

Json = Dict[str, Any]


class NodeError(Exception):
    """A step failed. The message names the cause and the fix. A `code` replaces the step's own problem code."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
