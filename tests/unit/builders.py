"""Small, valid observations and clusters for the planner's tests. Each test changes only what it is about."""

from dataclasses import replace

from plugins.plugin_utils import datafile, inputs, observation, proof
from plugins.plugin_utils.cluster.state import Cluster, Node, Workload, component_of, record_annotation
from plugins.plugin_utils.model import OURS
from plugins.plugin_utils.plan.context import Run
from plugins.plugin_utils.plan.fleet import plan_fleet
from plugins.plugin_utils.plan.form import merged
from plugins.plugin_utils.releases import Catalog

KERNEL = "5.15.0-119-generic"
FIRMWARE = "7.8.0.5.216"
DEVICE_LABEL = "feature.node.kubernetes.io/pci-1200_19e5_d802.present"
UBUNTU = {"ID": "ubuntu", "VERSION_ID": "22.04", "VERSION": "22.04.5 LTS (Jammy Jellyfish)"}
CONTAINERD = """version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
"""
TOOLS = Run(programs=frozenset({"helm", "violet"}))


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
        "commands": sorted({name for group in datafile.load("os_packages").values() for name in group}),
        "paths": [observation.RUNTIME_BINARY],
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
            "boards": [f"\tFirmware Version : {firmware}\n"],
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
    return observation.engine_config.add_ascend_runtime(_engine(), observation.RUNTIME_BINARY).text


def host(name="a", *changes, cards=2, device="d802", controller=False, **variables):
    settings = inputs.parse(variables)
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
        settings.driver_install_path,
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
            **dict.fromkeys(("version", "firmware", "smi"), ""),
            **dict.fromkeys(("loaded", "reboot_requested", "dkms"), False),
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
        "proof": {},
        "owned": {},
    }
    catalog = Catalog.load(settings.releases, settings.releases_config, settings.package_checksums)
    return observation.interpret(name, settings, catalog, merged(bare, *changes), f"boot-{name}" if controller else "")


def node(name, verified=None, **fields):
    info = {
        "bootID": f"boot-{name}",
        "machineID": f"machine-{name}",
        "systemUUID": f"uuid-{name}",
        "containerRuntimeVersion": "containerd://1.7.20",
    }
    made = Node(f"node-{name}", info=info | fields.pop("info", {}), **fields)
    if verified:
        annotations = made.annotations | record_annotation("proof", proof.of(verified))
        return replace(
            made, annotations=annotations, allocatable={verified.cards.resource: str(verified.cards.chip_count)}
        )
    return made


def workload(name, namespace="kube-system", kind="DaemonSet", desired=1, ready=1, **fields):
    return Workload(
        kind, namespace, name, component_of(name, []), desired, ready, {"matchLabels": {"app": name}}, **fields
    )


def policy(driver=True, version="25.5.0", ours=True, **switches):
    on = {"driver": driver, "devicePlugin": True, "ociRuntime": driver, "exporter": True, **switches}
    sections = [
        name
        for item in datafile.load("components").values()
        for name in (item["section"], item.get("companion_section"))
        if name
    ]
    spec = {name: {"managed": on.get(name, False)} for name in sections} | {"operator": {}, "daemonsets": {}}
    spec["driver"] |= {"version": version.upper(), "env": [{"name": "DRIVER_VERSION", "value": version.upper()}]}
    status = {"phase": "Ready", "conditions": [{"type": "Ready", "status": "True", "reason": "Reconciled"}]}
    return {"metadata": {"name": "cluster", "labels": OURS if ours else {}}, "spec": spec, "status": status}


def manifest(*versions):
    names = [f"npu-operator.v{version}" for version in versions]
    channel = {"name": "stable", "currentCSV": names[-1], "entries": [{"name": name} for name in names]}
    return {
        "status": {
            "catalogSource": "platform",
            "catalogSourceNamespace": "cpaas-system",
            "defaultChannel": "stable",
            "channels": [channel],
        }
    }


def cluster(*nodes, **fields):
    """An ACP cluster with NFD and the operator in its catalog, and with one master besides the given Nodes."""
    master = node("master", labels={"node-role.kubernetes.io/control-plane": ""})
    defaults = {
        "nodes": {item.name: item for item in (master, *nodes)},
        "apis": {"Subscription": "operators.coreos.com/v1alpha1", "NodeFeatureRule": "nfd.k8s-sigs.io/v1alpha1"}
        | fields.pop("apis", {}),
        "namespaces": {"default": {}},
        "workloads": [workload("node-feature-discovery-worker"), *fields.pop("workloads", [])],
        "manifest": manifest("1.2.0"),
        "platform": {
            "cluster": "global",
            "registry": "registry.example.com",
            "url": "https://acp.example.com",
            "version": "v4.1.0",
        },
    }
    return Cluster(**defaults | fields)


def installed(*nodes, version="1.2.0", **fields):
    """The same, with the operator installed."""
    name = f"npu-operator.v{version}"
    defaults = {
        "subscription": {
            "metadata": {"name": "npu-operator", "namespace": "npu-operator", "labels": OURS},
            "spec": {},
            "status": {"installedCSV": name},
        },
        "csvs": [{"metadata": {"name": name, "namespace": "npu-operator"}, "status": {"phase": "Succeeded"}}],
        "apis": {"NPUClusterPolicy": "npu.openfuyao.com/v1"},
        "policy": policy(),
    }
    return cluster(*nodes, **defaults | fields)


def plan(hosts, state=None, run=TOOLS, unobserved=()):
    if state is None:
        state = cluster(*(node(item.host) for item in hosts)) if hosts[0].settings.fleet.has_cluster else Cluster()
    return plan_fleet(hosts, list(unobserved), state, run, [])


def codes(part):
    return [problem.code for problem in part.problems]
