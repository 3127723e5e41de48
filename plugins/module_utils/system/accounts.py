"""Creates local groups and users."""

from __future__ import annotations

from ..base.errors import Json, NodeError
from ..base.programs import run, tail
from ..base.records import exclusive
from .machine import accounts


@exclusive()
def create(groups: list[Json], users: list[Json]) -> bool:
    """A user that exists only joins its `groups`. Another run may have been quicker, so each is looked for first."""
    known = accounts([item["name"] for item in groups + users])
    commands = [
        ["groupadd", "--gid", str(item["gid"]), item["name"]] for item in groups if item["name"] not in known["groups"]
    ]
    for item in users:
        if item["name"] in known["users"]:
            tool = ["usermod", "--append"]
        else:
            tool = ["useradd", "--create-home", "--uid", str(item["uid"]), "--gid", item["group"]]
        commands.append([*tool, "--groups", ",".join(item["groups"]), item["name"]])
    for command in commands:
        output = run(command)
        if output.code:
            raise NodeError(f"`{' '.join(command)}` failed: {tail(output.text, 3)}")
    return bool(commands)
