"""The Ascend device plugin: offers the chips that the loaded driver sees."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import node
from endpoint import Endpoint, fingerprint
from wire import field

KUBECTL = "/usr/libexec/lab-kubectl"
MANAGER = Path("/dev/davinci_manager")
# Starting `chips` every second would keep a core busy, so it runs when one of these changes.
CHIP_INPUTS = (node.FAULTS, node.HARDWARE, Path("/run/lab/modules"), Path("/dev"))
RECHECK_SECONDS = 30
POLL_SECONDS = 0.5
FAMILY = {"910b": "Ascend910", "310p": "Ascend310P"}.get(node.chip())


def placed_by_volcano():
    """Whether a pod that waits for its chips here came through that scheduler."""
    here = f"--field-selector=spec.nodeName={os.environ['NODE_NAME']},status.phase=Pending"
    command = [KUBECTL, "--kubeconfig=/etc/kubernetes/kubelet.conf", "get", "pods", "-A", here, "--output=json"]
    pods = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["items"]
    return any(pod["spec"]["schedulerName"] == "volcano" for pod in pods)


def grant(device_ids):
    if (
        "-volcanoType=true" in " ".join(sys.argv)
        and len(device_ids) < len(endpoint.healthy)
        and not placed_by_volcano()
    ):
        raise RuntimeError("not get valid pod")
    # Unless the Ascend runtime started the plugin itself, it gives bare devices, and so no driver and no npu-smi.
    if os.environ.get("ASCEND_DOCKER_RUNTIME") != "True":
        return b""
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
