"""npu-driver's init container: install the driver, then the firmware, from the staged zip."""

import json
import os
import sys
import tempfile
import zipfile
from pathlib import Path

import node

# The installer exits with 2 when it succeeded and needs a reboot.
INSTALLED = (0, 2)
# A zip may also hold a hot patch, whose name has no architecture.
INSTALLERS = {"driver": "*-driver_*_linux-*.run", "firmware": "*-firmware_*.run"}


def find_zip(version):
    folder = Path(os.environ.get("HOST_DRIVER_SOURCE_PATH", "/tmp/driver_pkg"))
    matches = [path for path in folder.glob("*.zip") if f"_{version}_".lower() in path.name.lower()]
    if len(matches) != 1:
        sys.exit(f"[ERROR] need exactly one zip for version {version} in {folder}, found {len(matches)}")
    return matches[0]


def unpack(package, folder):
    try:
        zipfile.ZipFile(package).extractall(folder / "outer")
        for inner in folder.glob("outer/*.zip"):
            zipfile.ZipFile(inner).extractall(folder)
    except zipfile.BadZipFile as error:
        sys.exit(f"[ERROR] cannot unzip {package}: {error}")


def main():
    version = os.environ["DRIVER_VERSION"] or sys.exit("[ERROR] the driver version is empty")
    package = find_zip(version)
    parts = {"driver": ["--install-for-all"]}
    if not json.loads(node.HARDWARE.read_text())["vm"]:
        parts["firmware"] = []
    missing = [part for part in parts if not node.has_version(f"/usr/local/Ascend/{part}", version)]
    if missing:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            unpack(package, Path(folder))
            for part in missing:
                installer = next(Path(folder).glob(INSTALLERS[part]), None)
                if not installer:
                    sys.exit(f"[ERROR] {package} holds no {part} installer")
                node.run("bash", installer, "--full", "--quiet", *parts[part], accept=INSTALLED)
    print(f"[INFO] release {version} is installed")


main()
