"""What healthy means. Planning, verification, the report and the network all ask here."""

from ..core import versions
from ..core.findings import Problem
from ..kube.nodes import Node
from . import chip_count, proof
from .driver_status import DriverState, DriverStatus
from .observation import Observation

# The device plugin schedules onto a chip in Warning, so it is reported and not failed.
USABLE = ("OK", "Warning")


def problems(seen: Observation, node: Node | None, wanted: str = "") -> list[Problem]:
    """Everything that keeps the host's side from being green. `wanted` is the driver's version, if that matters."""
    status, hardware = seen.driver, seen.cards
    lost = chip_count.problems(seen, node)
    # No install or reboot brings a card back, so none is advised.
    if lost and status.state is not DriverState.WORKING:
        return lost
    if status.absent:
        return [Problem("no-driver", "no driver", "a running driver", "run site.yml")]
    if status.state is DriverState.NOT_LOADED:
        found = f"driver {status.installed} is installed and not loaded"
        return [Problem("not-loaded", found, "a running driver", "run site.yml to rebuild it, and read `dmesg`")]
    if status.state is DriverState.REBOOT_PENDING:
        return [Problem("reboot-pending", "an install that is not live yet", "a reboot", "run site.yml")]
    if status.error:
        return [status.error]
    found_problems = lost
    if len(status.chips) != hardware.chip_count:
        found_problems.append(
            Problem(
                "chip-count",
                f"{seen.vendor.tool} lists {len(status.chips)} chips",
                f"the {hardware.chip_count} that are on the PCI bus",
                "read `dmesg` for the chip that did not start; power-cycle the server, then reseat or replace the card",
            )
        )
    found_problems += [
        Problem(
            "chip-health",
            f"NPU {chip.npu_id} chip {chip.chip_id} is in state {chip.health}",
            "OK",
            f"run `{seen.vendor.health_command(chip)}` and act on its error code",
        )
        for chip in status.chips
        if chip.health not in USABLE
    ]
    if wanted and not versions.same(status.running, wanted):
        found = f"driver {status.running} is running"
        found_problems.append(Problem("driver-version", found, wanted, "run upgrade.yml"))
    return found_problems


def node_problems(seen: Observation, node: Node | None) -> list[Problem]:
    """The same for its Node. These can pass by themselves, so a run that verifies waits for them."""
    if not node:
        return []
    found = []
    if not node.ready:
        found.append(Problem("kubelet", "the Node is not Ready", "it Ready", "check the kubelet and its engine"))
    in_service = seen.driver.state is DriverState.WORKING and node.proof and not node.claim
    if in_service and (wrong := proof.offers_wrongly(seen, node)):
        needed = ", ".join(f"{amount} {key}" for key, amount in seen.allocatable.items())
        found.append(Problem("allocatable", f"{', '.join(wrong)} allocatable", needed, "read the device plugin's log"))
    return found


def firmware_problems(status: DriverStatus) -> list[Problem]:
    found, fix = f"the cards run firmware {status.firmware}", "power-cycle the server, and run again"
    problem = Problem("firmware-version", found, f"the flashed {status.dormant_firmware}", fix)
    return [problem] if status.dormant_firmware else []


def warnings(seen: Observation) -> list[str]:
    return [
        f"NPU {chip.npu_id} chip {chip.chip_id} is in state Warning; see `{seen.vendor.health_command(chip)}`"
        for chip in seen.driver.chips
        if chip.health == "Warning"
    ]
