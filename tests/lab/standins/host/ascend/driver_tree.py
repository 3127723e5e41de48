"""The driver's files on disk, and /etc/ascend_install.info."""

import shutil
from pathlib import Path

from . import node, releases

INFO = Path("/etc/ascend_install.info")
DEFAULT_PATH = "/usr/local/Ascend"
SMI_COPIES = (Path("/usr/local/bin/npu-smi"), Path("/usr/local/sbin/npu-smi"))
DCMI = Path("/usr/local/dcmi")
LIBRARIES = ("common/libc_sec.so", "driver/libdrvdsmi_host.so", "driver/libdcmi.so", "driver/libascend_hal.so")


def read_pairs(path):
    lines = path.read_text().splitlines() if path.exists() else []
    return dict(line.split("=", 1) for line in lines if "=" in line)


def write_pairs(path, pairs):
    node.write(path, "".join(f"{key}={value}\n" for key, value in pairs.items()))


def info():
    return read_pairs(INFO)


def update_info(**pairs):
    write_pairs(INFO, info() | pairs)


def forget(prefix):
    """Drop the keys with this prefix, and the file once it describes neither driver nor firmware."""
    kept = {key: value for key, value in info().items() if not key.startswith(prefix)}
    if any(key.startswith(("Driver_", "Firmware_")) for key in kept):
        write_pairs(INFO, kept)
    else:
        INFO.unlink(missing_ok=True)


def location():
    return Path(info().get("Driver_Install_Path_Param", DEFAULT_PATH), "driver")


def installed_version():
    return read_pairs(location() / "version.info").get("Version")


def copy_files(tree, version):
    for library in LIBRARIES:
        node.write(tree / "lib64" / library, f"stand-in {version}\n")
    smi = (node.FILES / "npu-smi").read_text().replace("@VERSION@", version)
    node.write(tree / "tools/npu-smi", smi, executable=True)
    node.write_command(tree / "tools/upgrade-tool", "upgrade_tool")
    node.write_command(tree / "tools/hccn_tool", "hccn_tool")


def copy_host_files(tree):
    """What a .run installs besides, and a driver image doesn't."""
    node.write_command(tree / "script/uninstall.sh", "uninstall_script", "driver")
    node.write(DCMI / "libdcmi.so", "stand-in\n")
    for path in SMI_COPIES:
        node.write(path, (tree / "tools/npu-smi").read_text(), executable=True)


def write_version(tree, version):
    pairs = {
        "Version": version,
        "ascendhal_version": "7.35.23",
        **dict.fromkeys(("aicpu_version", "tdt_version", "log_version"), "1.0"),
        "prof_version": "2.0",
        "dvppkernels_version": "1.1",
        "tsfw_version": "1.0",
        "Innerversion": "V100R001C21SPC002B220",
        "compatible_version": ",".join(f"[V100R001C{number}]" for number in range(17, 22)),
        "compatible_version_fw": f"[7.0.0,{releases.newest_firmware_line(version)}.99]",
        "package_version": version,
    }
    write_pairs(tree / "version.info", pairs)


def remove_files():
    for folder in (location(), DCMI, *filter(Path.is_dir, SMI_COPIES)):
        shutil.rmtree(folder, ignore_errors=True)
    for path in SMI_COPIES:
        path.unlink(missing_ok=True)
