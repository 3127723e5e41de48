"""Prints the chips that the loaded driver sees, for the other stand-ins."""

import json

from . import board, kernel, node


def main(_args):
    if not kernel.loaded():
        return "No driver is loaded."
    alarm = node.fault("alarm_chip")
    print(json.dumps([{"id": chip.logic_id, "healthy": chip.logic_id != alarm} for chip in board.working_chips()]))
    return 0
