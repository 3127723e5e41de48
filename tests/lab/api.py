"""The lab, as tests see it. Works from outside the lab's network namespace."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import artifacts, control_plane, inventory, mirror, network, os_packages, pki, podman, records, rootfs, tools
from .machine import Node
from .paths import RUN, STANDINS, STATE, STATE_HOME, write
from .process import LabError, daemon
from .profiles import DEFAULT_NODES, PROFILES
from .teardown import down

DESCRIPTION = STATE / "lab.json"


class Lab:
    inventory = inventory.FOLDER
    kubeconfig = control_plane.KUBECONFIG
    packages_dir = mirror.FOLDER / "packages"
    mirror_url = f"{mirror.URL}/packages"
    # Folders whose programs replace the lab's own.
    first_on_path = ()

    def __init__(self, platform, cluster, releases, charts):
        self.platform = platform
        self.cluster = cluster
        self.releases = releases
        self.charts = charts

    @classmethod
    def up(cls, nodes=DEFAULT_NODES, platform="acp", cluster=True):
        """Start a new lab in place of any other."""
        profiles = [_profile(name) for name in nodes]
        artifacts.setup()
        packages, releases = artifacts.vendor_packages()
        lab = cls(platform, cluster, releases, artifacts.charts())
        down()
        _create_state()
        network.create_control()
        pki.create()
        podman.configure()
        if cluster:
            control_plane.start_api_server()
        _start_mirror(packages)
        inventory.write_variables(lab.mirror_url, lab.releases, lab.charts)
        with ThreadPoolExecutor() as pool:
            controllers = pool.submit(control_plane.start_controllers, platform) if cluster else None
            lab._join(profiles, after=controllers)
        if cluster:
            control_plane.wait_for_controllers()
        write(DESCRIPTION, json.dumps(vars(lab)))
        return lab

    @classmethod
    def current(cls):
        if not DESCRIPTION.exists():
            raise LabError("No lab is up. Start one with: python -m tests.lab up")
        return cls(**json.loads(DESCRIPTION.read_text()))

    down = staticmethod(down)
    restart_api_server = staticmethod(control_plane.restart_api_server)

    @property
    def nodes(self):
        return [Node(profile, self.cluster) for name, profile in PROFILES.items() if (STATE / "nodes" / name).exists()]

    def node(self, name):
        nodes = {node.name: node for node in self.nodes}
        if name not in nodes:
            raise LabError(f"This lab has no node {name}; it has {', '.join(nodes)}.")
        return nodes[name]

    def add_node(self, name):
        if any(node.name == name for node in self.nodes):
            raise LabError(f"This lab already has the node {name}.")
        self._join([_profile(name)])
        return self.node(name)

    def _join(self, profiles, after=None):
        def boot(node):
            node.create()
            node.wait_for_boot()
            node.check_units()

        nodes = [Node(profile, self.cluster) for profile in profiles]
        with ThreadPoolExecutor() as pool:
            list(pool.map(boot, nodes))
        inventory.write_hosts(node.profile for node in self.nodes)
        if after:
            after.result()
        if members := [node for node in nodes if node.kube_name]:
            control_plane.wait_for_nodes([node.kube_name for node in members])
        for node in members:
            if node.profile.control_plane:
                self.kubectl("label", "node", node.kube_name, "node-role.kubernetes.io/control-plane=")

    def environment(self, extra=None):
        """The caller's variables, pointed at the lab. In extra, None removes a variable."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.lower().endswith("_proxy") and not name.startswith("K8S_AUTH_")
        }
        folders = [Path(sys.executable).parent, control_plane.BIN, STANDINS / "cluster/bin", os.environ["PATH"]]
        variables = {
            "PATH": os.pathsep.join(map(str, [*self.first_on_path, *folders])),
            "KUBECONFIG": self.kubeconfig,
            "ANSIBLE_INVENTORY": self.inventory,
            "LAB_CLUSTER_STATE": control_plane.STANDIN_STATE,
            # These would otherwise collect in the user's home, and go stale with the next lab.
            "ANSIBLE_SSH_CONTROL_PATH_DIR": RUN / "ssh",
            "KUBECACHEDIR": STATE / "cache",
            # As for a user, Python compiles the plugins once and not at each run.
            "PYTHONDONTWRITEBYTECODE": None,
        }
        return {
            name: str(value) for name, value in (inherited | variables | (extra or {})).items() if value is not None
        }

    def run(self, cmd, env=None, cwd=None, timeout=900):
        """Run a command in the control namespace. A string goes to bash; a non-zero exit is not an error."""
        return subprocess.run(**self._process(cmd, env, cwd), capture_output=True, timeout=timeout)

    def popen(self, cmd, env=None, cwd=None, **options):
        """Like run, without waiting. By default both outputs go to the stdout pipe."""
        outputs = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(**self._process(cmd, env, cwd) | outputs | options)

    def _process(self, cmd, env, cwd):
        command = network.inside(*(["bash", "-c", cmd] if isinstance(cmd, str) else cmd))
        return {"args": command, "env": self.environment(env), "cwd": cwd, "stdin": subprocess.DEVNULL, "text": True}

    def kubectl(self, *args, stdin=None, check=True):
        """Return kubectl's output. stdin is text, or an object to send as JSON."""
        return control_plane.kubectl(*args, stdin=json.dumps(stdin) if isinstance(stdin, dict) else stdin, check=check)

    def get(self, *args):
        return json.loads(self.kubectl("get", *args, "--output=json"))

    def set_cluster_faults(self, **faults):
        records.write_faults(control_plane.STANDIN_STATE, faults)

    def cluster_calls(self):
        return records.read_lines(control_plane.STANDIN_STATE / "calls.jsonl")

    def mirror_log(self):
        names = {profile.address: name for name, profile in PROFILES.items()}
        return [{**request, "node": names.get(request["client"])} for request in records.read_lines(mirror.LOG)]

    def api_writes(self, everyone=False):
        """Write requests, oldest first; by default only those of the lab's kubeconfig and of service accounts."""
        writes = [
            _write(event)
            for event in records.read_lines(control_plane.AUDIT_LOG)
            if event["verb"] not in ("get", "list", "watch")
        ]
        return [entry for entry in writes if everyone or entry["user"].startswith(("admin", "system:serviceaccount:"))]


def _profile(name):
    if name not in PROFILES:
        raise LabError(f"There is no node profile {name}; there are {', '.join(PROFILES)}.")
    return PROFILES[name]


def _create_state():
    RUN.mkdir(mode=0o700)
    STATE_HOME.mkdir(mode=0o700, parents=True)
    STATE.symlink_to(STATE_HOME)
    (STATE / "logs").mkdir()
    for name, target in (("bin", tools.kubernetes_bin()), ("debian", rootfs.debian()), ("standins", STANDINS)):
        (STATE / name).symlink_to(target)


def _start_mirror(packages):
    shutil.copytree(packages, Lab.packages_dir)
    for name in ("apt", "dnf"):
        shutil.copytree(os_packages.repositories() / name, mirror.FOLDER / name)
    daemon("mirror", network.inside(sys.executable, "-m", mirror.__name__))


def _write(event):
    target = event.get("objectRef", {})
    return {
        "user": event["user"]["username"],
        "agent": event.get("userAgent", ""),
        "verb": event["verb"],
        **{key: target.get(key, "") for key in ("resource", "subresource", "namespace", "name")},
        "dry_run": "dryRun=" in event["requestURI"],
        "code": event["responseStatus"]["code"],
        "time": event["requestReceivedTimestamp"],
    }
