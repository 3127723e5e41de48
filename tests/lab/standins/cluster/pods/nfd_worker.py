"""NFD's worker: prints the node's features as one JSON line whenever they change, for the master to read."""

import json
import platform
import time
from pathlib import Path

ATTRIBUTES = ("class", "vendor", "device", "subsystem_vendor", "subsystem_device")


def describe(device):
    # NFD drops the 0x, and the programming interface at the end of the class.
    return {name: (device / name).read_text().strip()[2:6] for name in ATTRIBUTES if (device / name).exists()}


release = {key: value for key, value in platform.freedesktop_os_release().items() if key in ("ID", "VERSION_ID")}
reported = None
while True:
    devices = [describe(device) for device in sorted(Path("/sys/bus/pci/devices").iterdir())]
    if devices != reported:
        print(json.dumps({"pci": devices, "os_release": release}), flush=True)
        reported = devices
    time.sleep(5)
