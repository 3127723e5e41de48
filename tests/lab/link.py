"""Pulls a node's network cable."""

import contextlib

from .network import inside
from .process import call


@contextlib.contextmanager
def down(node):
    """Packets are lost in both directions, and no TCP reset is sent."""
    port = f"to-{node.name}"
    call(*inside("ip", "link", "set", port, "down"))
    try:
        yield
    finally:
        call(*inside("ip", "link", "set", port, "up"))
