"""Small, valid observations and clusters for the planner's tests. Each test changes only what it is about."""

import re
from dataclasses import fields as fields_of
from dataclasses import replace
from functools import reduce

from plugins.plugin_utils.adapter.extensions import EXTENSIONS, SECTIONS
from plugins.plugin_utils.config import inputs
from plugins.plugin_utils.config.run import Run
from plugins.plugin_utils.core.typed import ByType
from plugins.plugin_utils.engines import configure, toml_text
from plugins.plugin_utils.engines.edit import Engine
from plugins.plugin_utils.host import proof
from plugins.plugin_utils.kube.cluster import Api, Cluster, Namespace
from plugins.plugin_utils.kube.nodes import Node
from plugins.plugin_utils.kube.workloads import Workload
from plugins.plugin_utils.planner import observe
from plugins.plugin_utils.planner.fleet import plan_fleet
from plugins.plugin_utils.vendors import registry
from plugins.plugin_utils.vendors.ascend import prereqs
from plugins.plugin_utils.vendors.ascend.cluster.controller import Controller
from plugins.plugin_utils.vendors.ascend.cluster.olm_objects import Channel, Manifest, Olm
from plugins.plugin_utils.vendors.ascend.cluster.platform import Platform
from plugins.plugin_utils.vendors.ascend.cluster.reading import AscendCluster
from plugins.plugin_utils.vendors.ascend.facts import HANDLER
from plugins.plugin_utils.vendors.ascend.paths import RUNTIME_BINARY
from plugins.plugin_utils.vendors.ascend.settings import AscendSettings

KERNEL = "5.15.0-119-generic"
FIRMWARE = "7.8.0.5.216"
DEVICE_LABEL = "feature.node.kubernetes.io/pci-1200_19e5_d802.present"
UBUNTU = {"ID": "ubuntu", "VERSION_ID": "22.04", "VERSION": "22.04.5 LTS (Jammy Jellyfish)"}
CONTAINERD = """version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
"""
TOOLS = Run(controller=ByType((Controller(programs=frozenset({"helm", "violet"})),)))


def smi_table(version="25.5.0", health=("OK", "OK")):
    rule = "+===========================+===============+====================================================+"
    lines = [
        rule,
        f"| npu-smi {version}    Version: {version} |",
        rule,
        "| NPU   Name                | Health        | Power(W)    Temp(C)           Hugepages-Usage(page)|",
        "| Chip                      | Bus-Id        | AICore(%)   Memory-Usage(MB)  HBM-Usage(MB)        |",
        rule,
    ]
    for index, state in enumerate(health):
        lines += [
            f"| {index}     910B4               | {state:13} | 87.2        33                0    / 0             |",
            f"| 0                         | 0000:C{index}:00.0  | 0           0    / 0          2654 / 32768         |",
            rule,
        ]
    return "\n".join(lines) + "\n"


def working(version="25.5.0", firmware=FIRMWARE, health=("OK", "OK"), **driver):
    """The facts of a node whose driver and runtime run."""
    return {
        "commands": list(prereqs.commands()),
        "paths": [RUNTIME_BINARY],
        "runtime_version": "7.3.0",
        "kernel": {"with_headers": [KERNEL], "with_driver": [KERNEL]},
        "accounts": {
            "users": {"HwHiAiUser": {"uid": 1000, "gid": 1000}},
            "groups": {"HwHiAiUser": {"gid": 1000, "members": []}},
        },
        "engines": {"containerd": {"text": configured_containerd()}},
        "driver": {
            "version": version,
            "firmware": firmware,
            "loaded": True,
            "dkms": "davinci_ascend/1.0",
            "install_info": {"Driver_Install_Path_Param": "/usr/local/Ascend"},
            "smi": smi_table(version, health),
            "boards": [f"\tFirmware Version : {firmware}\n"] * len(health),
            **driver,
        },
    }


def _engine():
    return {
        "kind": "containerd",
        "version": "1.7.20",
        "path": "/etc/containerd/config.toml",
        "text": CONTAINERD,
        "effective": "",
        "templates": {},
    }


def configured_containerd():
    return configure.add_handler(Engine(**_engine()), HANDLER).text


def merged(*layers):
    return reduce(toml_text.merged, layers, {})


def settings_of(**variables):
    return inputs.parse(variables, SECTIONS)


def raw_facts(name, settings, *changes, cards=2, device="d802"):
    """What a node answers. With no changes, it is a bare one."""
    function = {
        "vendor": "19e5",
        "device": device,
        "subsystem_vendor": "19e5",
        "subsystem_device": "3000",
        "class": "120000",
        "driver": "",
    }
    places = [
        "/var/lib/npuops",
        "/usr/local/Ascend",
        "/tmp/driver_pkg",
        "/opt/openFuyao/mindio",
        settings.work_dir,
        settings.of(AscendSettings).driver_install_path,
    ]
    folder = {"untrusted": "", "files": {}, "ours": [], "restored_at_boot": []}
    bare = {
        "identity": {
            "hostname": name,
            "machine_id": f"machine-{name}",
            "system_uuid": f"uuid-{name}",
            "boot_id": f"boot-{name}",
        },
        "pci": [{**function, "address": f"0000:c{index}:00.0"} for index in range(cards)],
        "arch": "aarch64",
        "os_release": UBUNTU,
        "dmi_product": "",
        "virtual": False,
        "secure_boot": False,
        "kernel": {"running": KERNEL, "next": KERNEL, "with_headers": [], "with_driver": []},
        "package_manager": "apt",
        "package_manager_config": {"path": "", "exclude_line": ""},
        "commands": ["bash", "tar", "gzip"],
        "paths": [],
        "disks": {place: {"device": 1, "free_mb": 50_000, "noexec": False, "untrusted": ""} for place in places},
        "accounts": {"uids": {}, "gids": {}, "users": {}, "groups": {}, "directory_only": []},
        "driver": {
            **dict.fromkeys(("version", "firmware", "smi", "dkms"), ""),
            **dict.fromkeys(("loaded", "reboot_requested"), False),
            **{key: [] for key in ("installed_this_boot", "holders", "boards", "untrusted_paths")},
            "root": "/usr/local/Ascend",
            "install_info": {},
            "unfinished": {},
            "history": {},
        },
        "runtime_version": "",
        "engines": {"containerd": _engine()},
        "engine_edit_unfinished": False,
        "kubelet": settings.fleet.has_cluster,
        "containers": [],
        "packages": {"cached": {}, "staged": {"/tmp/driver_pkg": folder, "/opt/openFuyao/mindio": folder}},
        "mindio": {},
        "roce": {},
        "install_folders": {path: {"uid": 0, "gid": 0, "mode": 0o755} for path in ("/usr", "/usr/local", "/opt")},
        "proof": {},
        "owned": {},
    }
    return merged(bare, *changes)


def host(name="a", *changes, cards=2, device="d802", controller=False, **variables):
    settings = settings_of(**variables)
    raw = raw_facts(name, settings, *changes, cards=cards, device=device)
    return observe.interpret(name, settings, raw, registry.vendors(), f"boot-{name}" if controller else "")


def node(name, verified=None, **fields):
    """Its records are read from its annotations, as those of a real Node are."""
    annotations = fields.pop("annotations", {})
    defaults = {
        "uid": f"uid-{name}",
        "boot_id": f"boot-{name}",
        "machine_id": f"machine-{name}",
        "system_uuid": f"uuid-{name}",
        "engine": "containerd://1.7.20",
        "ready": True,
    }
    if verified:
        annotations = annotations | proof.of(verified).annotation()
        defaults["allocatable"] = {verified.cards.resource: str(verified.cards.chip_count)}
    return replace(Node.of({"metadata": {"name": f"node-{name}", "annotations": annotations}}), **defaults | fields)


def workload(name, namespace="kube-system", kind="DaemonSet", desired=1, ready=1, **fields):
    """It is the component that has this name, unless `component` says otherwise."""
    named = (item.key for extension in EXTENSIONS for item in extension.components if re.search(item.workload, name))
    component = fields.pop("component", next(named, ""))
    return Workload(kind, namespace, name, component, desired, ready, {"matchLabels": {"app": name}}, **fields)


def cluster(*nodes, own=(), **fields):
    """An ACP cluster with NFD and the operator in its catalog, and with one master besides the given Nodes.

    `fields` are those of Cluster and of AscendCluster. `own` is what other vendors and features have read.
    """
    master = node("master", labels={"node-role.kubernetes.io/control-plane": ""})
    ascend = {
        "olm": Olm(manifest=Manifest("platform", "cpaas-system", "stable", [Channel("stable", ["1.2.0"], True)])),
        "platform": Platform("global", "registry.example.com", "https://acp.example.com", True, "v4.1.0"),
    } | {item.name: fields.pop(item.name) for item in fields_of(AscendCluster) if item.name in fields}
    apis = {
        "Subscription": Api("operators.coreos.com/v1alpha1", "subscriptions"),
        "NodeFeatureRule": Api("nfd.k8s-sigs.io/v1alpha1", "nodefeaturerules"),
    }
    defaults = {
        "nodes": {item.name: item for item in (master, *nodes)},
        "apis": apis | fields.pop("apis", {}),
        "namespaces": {"default": Namespace()},
        "workloads": [workload("node-feature-discovery-worker"), *fields.pop("workloads", [])],
        "own": ByType((*own, AscendCluster(**ascend))),
    }
    return Cluster(**defaults | fields)


def plan(hosts, state=None, run=TOOLS, unobserved=()):
    if state is None:
        state = cluster(*(node(item.host) for item in hosts)) if hosts[0].settings.fleet.has_cluster else Cluster()
    return plan_fleet(hosts, list(unobserved), state, run, EXTENSIONS)


def codes(part):
    return [problem.code for problem in part.problems]


def steps(part):
    """The names of its steps, also where it is blocked."""
    return [step.name for step in part.steps]
