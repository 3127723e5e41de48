"""Names the cause when npu-smi prints something other than a whole table."""

import re

from ...core.errors import ProvisionError

_RESTART = "Read dmesg and /var/log/ascend_seclog/ascend_install.log, and reboot if the driver was just installed."
_WAIT = "Wait a few minutes and try again. If it stays so, reboot the node."
_PRIVILEGE = "Run npu-smi as root, on the host."

# The return codes of Huawei's device management library.
_DCMI_CODES = {
    -8001: ("a parameter was refused", "Check that npu-smi and the loaded driver are of one release, then reboot."),
    -8002: ("the operation is not permitted", _PRIVILEGE),
    -8005: (
        "an internal error: the device did not start, or a container cannot open it",
        f"{_RESTART} In a container, check that no other one holds the card and that the user is in the "
        "HwHiAiUser group.",
    ),
    -8006: ("the device timed out", _WAIT),
    -8007: ("the device id is wrong", "Use an id that `npu-smi info -l` lists."),
    -8008: ("there is no device", f"Check that the card is on the PCI bus and the driver is loaded. {_RESTART}"),
    -8009: ("a call into the driver failed", _RESTART),
    -8012: ("the device is not ready", _WAIT),
    -8013: ("the call is not supported in a container", _PRIVILEGE),
    -8015: ("the device could not be reset", "Reboot the node."),
    -8017: ("the device is being upgraded", "Wait for the upgrade to end."),
    -8020: (
        "the device is used by another container or process",
        "Find the holder with `fuser -v /dev/davinci*` on the host and stop it. The driver needs no reinstall.",
    ),
    -8255: ("this card or driver does not support the call", "Check that the driver is the one for this chip."),
}
_DCMI_CODE = re.compile(r"ret(?: is |\s{0,3}[=:]\s{0,3})(-8[0-9]{3})\b", re.IGNORECASE)
_LIBRARY = re.compile(r"error while loading shared libraries: ([^\s:]{1,200})")
_NOT_FOUND = re.compile(r"command not found|npu-smi'?: (?:not found|no such file)|no such file.{0,200}npu-smi", re.I)


class NpuSmiError(ProvisionError):
    """npu-smi gave no usable table. `code` is the DCMI return code, if it printed one."""

    def __init__(self, cause: str, fix: str, code: int | None = None) -> None:
        super().__init__(cause, fix, code)
        self.cause = cause
        self.fix = fix
        self.code = code

    def __str__(self) -> str:
        return f"{self.cause}. {self.fix}"


def damaged(detail: str) -> NpuSmiError:
    return NpuSmiError(
        f"npu-smi's table is truncated or inconsistent: {detail}",
        "Run `npu-smi info` on the node and check that it prints the whole table. A chip that hangs can cut it short.",
    )


def diagnose(text: str) -> NpuSmiError:
    """The error for output that has no table in it."""
    if not text.strip():
        return NpuSmiError("npu-smi printed nothing", f"Check its exit code and standard error. {_RESTART}")
    if found := _DCMI_CODE.search(text):
        code = int(found[1])
        meaning, fix = _DCMI_CODES.get(code, ("the driver reported an error", _RESTART))
        return NpuSmiError(f"npu-smi failed with DCMI code {code}: {meaning}", fix, code)
    if found := _LIBRARY.search(text):
        return NpuSmiError(
            f"npu-smi cannot load the shared library {found[1]}",
            "Put the driver's lib64, lib64/common and lib64/driver folders in LD_LIBRARY_PATH, which sudo and "
            "non-login shells drop. If the library is in none of them, reinstall the driver.",
        )
    if _NOT_FOUND.search(text):
        return NpuSmiError(
            "The npu-smi command was not found",
            "Install the driver, or look for npu-smi in /usr/local/bin, /usr/local/sbin and the driver's tools folder.",
        )
    if "permission denied" in text.lower():
        return NpuSmiError("npu-smi was denied permission", _PRIVILEGE)
    last_line = text.strip().splitlines()[-1].strip()
    return NpuSmiError(
        f"npu-smi printed no table of chips; its output ends with {last_line[:200]!r}",
        "Run `npu-smi info` on the node to see why.",
    )
