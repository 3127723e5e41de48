"""The Ascend device plugin: offers the chips that the loaded driver sees."""

import json
import os
import subprocess
import time
from pathlib import Path

import node
from endpoint import Endpoint, fingerprint
from wire import field

MANAGER = Path("/dev/davinci_manager")
# Starting `chips` every second would keep a core busy, so it runs when one of these changes.
CHIP_INPUTS = (node.FAULTS, node.HARDWARE, Path("/run/lab/modules"), Path("/dev"))
RECHECK_SECONDS = 30
POLL_SECONDS = 0.5
FAMILY = {"910b": "Ascend910", "310p": "Ascend310P"}.get(node.chip())


def grant(device_ids):
    ids = sorted(int(name.rpartition("-")[2]) for name in device_ids)
    return field(1, field(1, "ASCEND_VISIBLE_DEVICES") + field(2, ",".join(map(str, ids))))


def chips():
    result = subprocess.run([node.HOST_STANDINS / "bin/chips"], capture_output=True, check=False)
    return (
        {f"{FAMILY}-{chip['id']}": chip["healthy"] for chip in json.loads(result.stdout)}
        if result.returncode == 0
        else {}
    )


endpoint = Endpoint(f"huawei.com/{FAMILY}", grant, {})
seen = manager = None
while True:
    inputs = [*map(fingerprint, CHIP_INPUTS), time.monotonic() // RECHECK_SECONDS]
    if inputs != seen:
        seen = inputs
        endpoint.report(chips())
    if endpoint.healthy:
        if manager is None and MANAGER.exists():
            # The real plugin holds it too, which makes a driver installer find the device busy.
            manager = os.open(MANAGER, os.O_RDONLY)
        endpoint.keep_registered()
    time.sleep(POLL_SECONDS)
