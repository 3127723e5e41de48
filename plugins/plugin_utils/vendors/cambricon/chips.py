"""Tells Cambricon's cards by their PCI ids."""

from dataclasses import dataclass

from ...core.errors import ProvisionError
from ...core.findings import listing
from ...host.facts import PciFunction
from ...host.hardware import Hardware
from .tables import table

ACCELERATOR_CLASS = "12"
WHOLE_CARD = "cambricon.com/mlu"


@dataclass(frozen=True)
class ChipSpec:
    # The PCI device id, and that of its virtual function.
    device: str
    virtual: str
    # The oldest driver.
    least: str
    # Those beyond default and env-share.
    modes: list[str]


SPECS = {chip: ChipSpec(**spec) for chip, spec in table("cambricon")["chips"].items()}
VENDOR_ID: str = table("cambricon")["vendor"]
PCI_IDS = tuple(f"{VENDOR_ID}:{device}" for spec in SPECS.values() for device in (spec.device, spec.virtual))


def detect(pci: list[PciFunction]) -> Hardware | None:
    cards = [
        (chip, device == spec.virtual)
        for device in _own_devices(pci)
        for chip, spec in SPECS.items()
        if device in (spec.device, spec.virtual)
    ]
    if len(set(cards)) > 1:
        names = listing(sorted({chip for chip, __ in cards}))
        raise ProvisionError(
            f"This host mixes kinds of card ({names}), and the device plugin takes all for the first. Move one kind."
        )
    if not cards:
        return None
    chip, virtual = cards[0]
    return Hardware(chip, chip.upper(), len(cards), WHOLE_CARD, virtual_function=virtual)


def unsupported(pci: list[PciFunction]) -> list[str]:
    names = table("cambricon")["unsupported"]
    return sorted({names[device] for device in _own_devices(pci) if device in names})


def _own_devices(pci: list[PciFunction]) -> list[str]:
    """The device id of each function that this host uses itself."""
    return [
        item["device"]
        for item in pci
        if item["vendor"] == VENDOR_ID
        and item["class"].startswith(ACCELERATOR_CLASS)
        and not item.get("physfn")
        and item["driver"] != "vfio-pci"
    ]
