"""Writes the files that a run leaves on the controller."""

from __future__ import annotations

from pathlib import Path

from ..module_utils.base.files import replacing
from .errors import ProvisionError


def update(path: Path, content: str | bytes, mode: int = 0o644) -> bool:
    """Write it whole or not at all. False if it was so already."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and path.read_bytes() == data:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, mode) as stream:
            stream.write(data)
    except OSError as error:
        raise ProvisionError(f"{path} cannot be written on the controller: {error.strerror}") from error
    return True
