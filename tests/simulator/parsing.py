"""Lets the product parse each version of an object once. Polls read the same objects again and again."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from plugins.plugin_utils.kube.budgets import DisruptionBudget
from plugins.plugin_utils.kube.nodes import Node
from plugins.plugin_utils.kube.pods import Pod
from plugins.plugin_utils.kube.workloads import Workload


@contextmanager
def parsed_once():
    """The parsers are pure and their values frozen, and an unchanged object keeps its identity."""
    with ExitStack() as patches:
        for kind in (Node, Pod, DisruptionBudget):
            patches.enter_context(patch.object(kind, "of", _by_identity(kind.of)))
        patches.enter_context(patch.object(Workload, "of", _by_identity(Workload.of, position=1)))
        yield


def _by_identity(parse, position=0):
    known = {}

    def parse_once(*arguments):
        item = arguments[position]
        if (entry := known.get(id(item))) is None:
            # The item is kept, so that no other gets its id.
            entry = known[id(item)] = parse(*arguments), item
        return entry[0]

    return parse_once
