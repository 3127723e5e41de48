"""The fleet that the benchmarks run on: alike, with the OS packages in place, and with no need to reboot."""

import json
import platform
from concurrent.futures import ThreadPoolExecutor

from tests.lab import os_packages
from tests.lab.api import Lab
from tests.lab.paths import STANDINS, cached
from tests.lab.standins.host import packages

DRIVER_MB = 120
HOSTS_ONLY = {"npu_operator_delivery": "none", "npu_runtime_enabled": False, "npu_hosts": "bench-*"}
WIPE = """
rm -rf /usr/local/Ascend /usr/local/dcmi /usr/local/*bin/npu-smi /etc/ascend_install.info
rm -rf /usr/src/davinci* /root/resources*
rm -rf /var/lib/dkms/* /lib/modules/*/updates /var/lib/npuops /var/lib/lab/firmware.json /run/lab/npu /dev/davinci*
: > /run/lab/modules
! id HwHiAiUser || userdel --remove HwHiAiUser
! getent group HwHiAiUser || groupdel HwHiAiUser
"""


def each(work, nodes):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(work, nodes))


def start(count, *others, cluster=False):
    lab = Lab.up([*others, *(f"bench-{number}" for number in range(1, count + 1))], "plain", cluster)
    nodes = [node for node in lab.nodes if node.name not in others]
    debs = [path for path in (os_packages.repositories() / "apt").glob("*.deb") if "nginx" not in path.name]

    def prepare(node):
        for path in debs:
            (node.root / "root" / path.name).write_bytes(path.read_bytes())
        node.sh("dpkg --install /root/*.deb && rm /root/*.deb")
        node.sh("sed -i s/22.04.5/22.04/ /etc/os-release")  # The peer refuses this point release.
        node.set_faults(firmware_live=True)

    each(prepare, nodes)
    return lab, nodes


def wipe(nodes):
    each(lambda node: node.sh(WIPE), nodes)
    nodes[0].sh("sync")


def check_installed(nodes, version="25.5.0"):
    """A time counts only if every node ended with the driver loaded and the firmware flashed."""
    for node in nodes:
        assert f"version={version}" in node.sh("cat /run/lab/npu/driver"), node.name
        assert f"package_version={version}" in node.sh("cat /usr/local/Ascend/firmware/version.info"), node.name


def large_release(unpacks):
    """The folder with a driver of the real size and its firmware, as two .run files, and their rows.

    The installer returns at once, or `unpacks`: it then hashes and extracts all its bytes first, as the vendor's does.
    """
    sizes = (DRIVER_MB, 0) if unpacks else (0, DRIVER_MB)

    def build(folder):
        release = {"kind": "driver", "chip": "910b", "arch": platform.machine(), "version": "25.5.0"}
        (folder / "rows.json").write_text(json.dumps(packages.write(folder, packages.bare(release, *sizes))))

    folder = cached("unpacking-driver" if unpacks else "large-driver", [STANDINS / "host", *sizes], build)
    return folder, json.loads((folder / "rows.json").read_text())
