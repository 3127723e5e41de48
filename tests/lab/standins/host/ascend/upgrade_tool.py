"""The queries of the driver's tools/upgrade-tool."""

import argparse

from . import board, kernel

COMPONENTS = {11: "hboot1a", 12: "hboot1b", 18: "hlink"}


def main(args):
    parser = argparse.ArgumentParser(prog="upgrade-tool", allow_abbrev=False)
    parser.add_argument("--device_index", type=int, required=True)
    parser.add_argument("--component", type=int)
    query = parser.add_mutually_exclusive_group(required=True)
    for flag in ("--boot_status", "--system_version", "--version"):
        query.add_argument(flag, action="store_true")
    options = parser.parse_args(args)
    driver = kernel.loaded()
    devices = [chip.logic_id for chip in board.working_chips() if options.device_index in (-1, chip.logic_id)]
    if not (driver and devices):
        return "Get device list failed."
    print("{")
    for device in devices:
        if options.boot_status:
            print(f"deviceId({device}) boot status:16")
        elif options.system_version:
            print(f"Get system version({driver['version']}) succeed, deviceId({device})")
        else:
            _print_components(device, driver["firmware"])
    print("}")
    return 0


def _print_components(device, version):
    for number, name in COMPONENTS.items():
        print(f"Get component version({version}) succeed for deviceId({device}), componentType({number}).")
        print(f'\t{{"device_id":{device}, "component":{name}, "version":{version}}}')
