"""Lets testinfra reach a node, as root, from outside the lab's network."""

import shlex

from testinfra.backend.base import BaseBackend
from testinfra.host import Host

from .podman import on_node


class LabBackend(BaseBackend):
    NAME = "lab"

    def run(self, command, *args, **kwargs):
        return self.run_local(shlex.join(on_node(self.hostname, "sh", "-c", self.get_command(command, *args))))


def host(name):
    backend = LabBackend(name)
    node = Host(backend)
    backend.set_host(node)
    return node
