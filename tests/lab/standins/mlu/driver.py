"""What the driver package's scripts do: `configure NAME VERSION`, `remove`, and `load` at each boot."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import cards

MODULE = Path("/lib/modules", platform.release(), "updates/cambricon-drv.ko")
FAULTS = Path("/var/lib/lab/faults.json")
UNIT = Path("/etc/systemd/system/lab-mlu.service")
UNIT_TEXT = """\
[Unit]
DefaultDependencies=no
After=local-fs.target
Before=sysinit.target
[Service]
Type=oneshot
ExecStart=/usr/libexec/lab/python3 /opt/lab/mlu/driver.py load
[Install]
WantedBy=sysinit.target
"""


def load():
    if not MODULE.exists() or cards.load():
        return
    if not os.path.ismount("/proc/driver"):
        subprocess.run(["mount", "-t", "tmpfs", "driver", "/proc/driver"], check=True)
    idle = [{"smlu": False, "mim": False, "instances": {}} for _ in cards.HARDWARE["cards"]]
    cards.show({"version": MODULE.read_text(), "cards": idle})


def remove():
    MODULE.unlink(missing_ok=True)
    Path("/usr/bin/cnmon").unlink(missing_ok=True)
    if not cards.is_held():
        cards.unload()


def configure(name, version):
    cards.record("mlu-driver", version)
    if cards.is_held():
        sys.exit("rmmod: ERROR: Module cambricon_drv is in use")
    remove()
    if Path("/etc/apt").exists():
        with open("/etc/apt/apt.conf.d/99update-notifier", "a") as settings:
            settings.write('APT::Sandbox::User "root";\n')
    shutil.copy("/opt/lab/mlu/cnmon", "/usr/bin/cnmon")
    for path in ("/usr/bin/cnmon", f"/usr/src/{name}-{version}/load_auto"):
        Path(path).chmod(0o777)
    Path("/etc/modprobe.d").mkdir(exist_ok=True)
    Path("/etc/modprobe.d/cambricon-drv.conf").write_text("# The package's own options.\n")
    failing = json.loads(FAULTS.read_text()).get("dkms_fails", []) if FAULTS.exists() else []
    if version in failing or not (MODULE.parents[1] / "build").exists() or not shutil.which("gcc"):
        sys.exit("Error! Bad return status for module build")
    MODULE.parent.mkdir(exist_ok=True)
    MODULE.write_text(version)
    UNIT.write_text(UNIT_TEXT)
    subprocess.run(["systemctl", "enable", "--quiet", UNIT.name], check=True)
    load()


{"configure": configure, "remove": remove, "load": load}[sys.argv[1]](*sys.argv[2:])
