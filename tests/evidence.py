"""Reads the lab's real state for the scenarios, with none of the product's code."""

import contextlib
import json
import platform
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
IMAGE = "docker.io/ascendai/pytorch:ubuntu-python3.8-cann8.0.rc1.beta1-pytorch2.1.0"
RESOURCES = {"910b": "huawei.com/Ascend910", "310p": "huawei.com/Ascend310P"}
LIBRARIES = "LD_LIBRARY_PATH={0}/driver/lib64:{0}/driver/lib64/common:{0}/driver/lib64/driver"


def fingerprint(node):
    """Every file that provisioning could touch, with its size and time of change."""
    places = "/etc /opt/openFuyao /usr/local /usr/src /lib/modules/ /tmp/driver_pkg "
    places += "/var/lib/npuops /var/lib/dpkg /var/lib/apt /var/cache/dnf"
    return node.sh(
        f"find {places} -xdev -printf '%p %s %C@\\n' 2>/dev/null | sort; rpm -qa 2>/dev/null | sort", check=False
    )


def writes(lab):
    """What the playbooks and the tests have stored through the API server."""
    return [
        entry
        for entry in lab.api_writes()
        if not entry["resource"].endswith("reviews") and entry["subresource"] != "token" and not entry["dry_run"]
    ]


@contextlib.contextmanager
def nothing_changes(lab, nodes=None, cluster=True, ignoring=None):
    """No file, installer call, restart or boot on these nodes, and no write to the cluster."""

    def state():
        engines = "systemctl show containerd docker --property=InvocationID"
        return {
            node.name: (
                fingerprint(node),
                [call for call in node.calls() if call["program"] != ignoring],
                node.sh(engines),
            )
            for node in nodes or lab.nodes
        }

    before, written = state(), len(writes(lab)) if cluster else 0
    yield
    assert not cluster or writes(lab)[written:] == []
    assert state() == before


def install_by_hand(lab, node):
    (package,) = lab.packages_dir.glob(f"*{node.profile.chip}-npu_25.5.0_linux-{platform.machine()[:3]}*.zip")
    (node.root / "root" / package.name).write_bytes(package.read_bytes())
    node.sh(f"/opt/lab/host/bin/install-by-hand /root/{package.name}")


def npu_smi(node, arguments="info", root="/usr/local/Ascend"):
    return node.sh(f"{LIBRARIES.format(root)} PATH=$PATH:{root}/driver/tools npu-smi {arguments}")


def pythons(node):
    """The versions of all the Pythons on a login's PATH."""
    programs = node.sh("bash --login -c 'compgen -c python'", check=False).split()
    script = "import sys; print('%d.%d' % sys.version_info[:2])"
    return {node.sh(f'{program} -c "{script}"').strip() for program in programs}


def reboots(node):
    return len(node.calls("boot")) - 1


def flashes(node):
    return json.loads(node.sh("cat /var/lib/lab/firmware.json"))["flashes"]


def kube_node(lab, node):
    return lab.get("node", node.kube_name)


def is_cordoned(lab, node):
    return kube_node(lab, node)["spec"].get("unschedulable", False)


def taints(lab, node):
    return [taint["key"] for taint in kube_node(lab, node)["spec"].get("taints", [])]


def allocatable(lab, node):
    return int(kube_node(lab, node)["status"]["allocatable"].get(RESOURCES[node.profile.chip], 0))


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.3)
    return value


def pod_spec(node=None, cards=0, script="trap exit TERM; sleep 3600 & wait", **spec):
    limits = {RESOURCES[node.profile.chip]: cards} if cards else {}
    container = {"name": "main", "image": IMAGE, "command": ["/bin/sh", "-c", script], "resources": {"limits": limits}}
    place = {"nodeSelector": {"kubernetes.io/hostname": node.kube_name}} if node else {}
    return {"containers": [container], "terminationGracePeriodSeconds": 1, **place, **spec}


def start_pod(lab, name, spec, until="condition=Ready"):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": spec}
    lab.kubectl("create", "-f", "-", stdin=pod)
    lab.kubectl("wait", f"pod/{name}", f"--for={until}", "--timeout=90s")


def npu_smi_in_a_pod(lab, node, **spec):
    spec = pod_spec(node, 1, "npu-smi info", restartPolicy="Never", **spec)
    start_pod(lab, "own-check", spec, "jsonpath={.status.phase}=Succeeded")
    output = lab.kubectl("logs", "own-check")
    lab.kubectl("delete", "pod", "own-check")
    return output


def deploy(lab, name, spec, replicas=1, min_available=None):
    labels = {"matchLabels": {"app": name}}
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    deployment = {"replicas": replicas, "selector": labels, "template": template}
    lab.kubectl(
        "create",
        "-f",
        "-",
        stdin={"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": deployment},
    )
    lab.kubectl("rollout", "status", f"deployment/{name}", "--timeout=90s")
    if min_available:
        lab.kubectl("create", "poddisruptionbudget", name, f"--selector=app={name}", f"--min-available={min_available}")
