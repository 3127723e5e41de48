"""The controller and the real API server at 100 and 1,000 nodes, which are copies of one that was provisioned."""

import contextlib
import json
from collections import defaultdict
from pathlib import Path

from plugins.plugin_utils.adapter.extensions import SECTIONS
from plugins.plugin_utils.adapter.node_program import MARKER
from plugins.plugin_utils.config import inputs
from plugins.plugin_utils.planner import observe
from plugins.plugin_utils.vendors import registry
from tests.lab import control_plane, records
from tests.lab.paths import STATE, write
from tests.lab.process import call
from tests.playbooks import Player

from . import nodes
from .timing import ROOT, ROUNDS, playbook, ratio, timed

SIZES, LOOPED = (100, 1000), 100
DELIVERY = {"npu_operator_delivery": "helm", "npu_driver_owner": "host", "npu_accept_eula": True}


def _record(lab, node):
    """One node's observation and its Node, with @HOST@ for whatever tells one machine from another."""
    asked = observe.facts_request(inputs.parse({}, SECTIONS), registry.vendors())
    request = json.dumps({key: value for key, value in asked.items() if key != "cards"})
    lab.run(
        ["ansible", node.name, "-m", "npuops.provision.npu_facts", "-a", request, "--tree", STATE / "seen"], cwd=ROOT
    )
    texts = [(STATE / "seen" / node.name).read_text(), lab.kubectl("get", "node", node.kube_name, "--output=json")]
    for value in json.loads(texts[0])["npu"]["identity"].values():
        texts = [text.replace(value, "@HOST@") for text in texts]
    item = json.loads(texts[1])
    item["metadata"] = {key: item["metadata"][key] for key in ("name", "labels", "annotations")}
    answer = MARKER + json.dumps({"result": json.loads(texts[0])["npu"]})
    return write(STATE / "recorded.txt", answer), item


def _store(lab, item, names, without):
    """These Nodes, each lacking one label."""
    labels = {key: value for key, value in item["metadata"]["labels"].items() if key != without}
    text = json.dumps(item | {"metadata": item["metadata"] | {"labels": labels}})
    lab.kubectl("delete", "--raw", "/api/v1/nodes?labelSelector=npuops.provision/chip")
    items = [json.loads(text.replace("@HOST@", name)) for name in names]
    nodes.each(
        lambda part: lab.kubectl(
            "create", "--validate=false", "-f", "-", stdin={"apiVersion": "v1", "kind": "List", "items": part}
        ),
        [items[n::4] for n in range(4)],
    )


class Memory:
    """The most that a process and its workers held together, with shared pages counted once."""

    def __init__(self):
        self.megabytes = 0

    def __call__(self, pid):
        kilobytes = 0
        for each in [pid, *call("pgrep", "--parent", pid, check=False).split()]:
            with contextlib.suppress(OSError, IndexError):
                kilobytes += int(Path(f"/proc/{each}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        self.megabytes = max(self.megabytes, kilobytes // 1024)


def _reads():
    return sum(event["verb"] in ("get", "list") for event in records.read_lines(control_plane.AUDIT_LOG))


def _labelled(lab, label):
    return len(lab.kubectl("get", "nodes", "-l", f"{label},npuops.provision/chip", "--output=name").split())


def measure():
    lab, (node,) = nodes.start(1, "cpu", cluster=True)
    timed(lab, "provisioning the node to copy", playbook("site.yml", **DELIVERY))
    recorded, item = _record(lab, node)
    player = Player(lab, STATE)
    player.use_least_rights("charts", "monitoring")
    # Nothing may react to Nodes that have no kubelet.
    control_plane.stop_controllers()
    for each in lab.nodes:
        each.stop()

    def run(title, names, command, watch=None):
        variables = "ansible_connection=replay\nansible_become=false\nansible_python_interpreter=/usr/bin/python3\n"
        hosts = write(lab.inventory / "copies.ini", "\n".join([*names, "[all:vars]", variables]))
        plugins = {"ANSIBLE_CONNECTION_PLUGINS": ROOT / "benchmarks/connection_plugins", "REPLAY": recorded}
        return timed(
            lab, title, command, player.credential("site") | plugins | {"ANSIBLE_INVENTORY": hosts}, watch=watch
        )

    upgrade = {"npu_driver_version": "25.2.0", "npu_accept_irreversible": True, "npu_packages_source": "controller"}
    works = {
        "plan": playbook("upgrade.yml", "--check", **DELIVERY, **upgrade, npu_packages_dir=lab.packages_dir),
        "report": playbook("report.yml", **DELIVERY, npu_report_dir=STATE / "report"),
        "cluster_side": playbook("site.yml", **DELIVERY),
    }
    figures = defaultdict(dict)
    for size in SIZES:
        names = [f"copy-{number:04}" for number in range(size)]
        _store(lab, item, names, without="npuops.provision/product")
        for name, command in works.items():
            memory, before = Memory(), _reads()
            seconds = run(f"{size} nodes, {name}", names, command, memory)
            figures[name][size] = {"seconds": seconds, "megabytes": memory.megabytes, "api_reads": _reads() - before}
        assert _labelled(lab, "npuops.provision/product") == size
    growth = {
        name: round(found[SIZES[1]]["seconds"] / found[SIZES[0]]["seconds"], 1) for name, found in figures.items()
    }

    times = defaultdict(list)
    for _ in range(ROUNDS):
        _store(lab, item, names, without="workerselector")
        # One host is in the inventory; the other Nodes are labelled through the API alone.
        times["ours"].append(run("labels, ours", names[:1], playbook("benchmarks/playbooks/label.yml", **DELIVERY)))
        assert _labelled(lab, "workerselector") == len(names)
        lab.kubectl("label", "nodes", *names[:LOOPED], "workerselector-")
        looped = run(
            f"labels, a loop over {LOOPED}", [], playbook("benchmarks/playbooks/label_loop.yml", names=names[:LOOPED])
        )
        times["loop_scaled"].append(round(looped * len(names) / LOOPED, 1))
    return {
        "ratios": {"labels": ratio(times["loop_scaled"], times["ours"])},
        "labels": times,
        "growth": growth,
        **figures,
    }
