"""The lab's command line."""

import argparse
import os
import sys

from . import artifacts, network
from .api import Lab
from .podman import on_node
from .process import LabError
from .profiles import DEFAULT_NODES


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description="A cluster with stand-in NPUs.")
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("setup", help="install and build what the lab needs")
    up = actions.add_parser("up", help="start a new lab in place of any other")
    up.add_argument("--nodes", default=",".join(DEFAULT_NODES), help="comma-separated profiles; see the README")
    up.add_argument("--platform", choices=["acp", "plain"], default="acp")
    up.add_argument("--no-cluster", action="store_true", help="start no Kubernetes")
    actions.add_parser("down", help="remove the lab")
    actions.add_parser("exec", help="run a command in the lab's network").add_argument("command", nargs="+")
    actions.add_parser("shell", help="open a root shell on a node").add_argument("node")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    if os.geteuid():
        raise LabError("The lab needs root, for its namespaces and containers.")
    match arguments.action:
        case "setup":
            artifacts.setup()
        case "up":
            lab = Lab.up(arguments.nodes.split(","), arguments.platform, cluster=not arguments.no_cluster)
            print(f"The lab is up, with {', '.join(node.name for node in lab.nodes)}.")
        case "down":
            Lab.down()
        case "exec":
            os.execvpe("nsenter", network.inside(*arguments.command), Lab.current().environment())
        case "shell":
            name = Lab.current().node(arguments.node).name
            os.execvp("nsenter", on_node(name, "bash", "--login", tty=sys.stdin.isatty()))


try:
    main()
except LabError as error:
    sys.exit(f"lab: {error}")
