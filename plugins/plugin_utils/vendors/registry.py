"""The vendors that we know."""

from __future__ import annotations

from .. import chips, datafile
from ..errors import ProvisionError
from . import ascend, cambricon
from .base import Vendor

VENDORS: dict[str, Vendor] = {"ascend": ascend, "cambricon": cambricon}
PCI_VENDORS = sorted([*chips.VENDOR_IDS, datafile.load("cambricon")["vendor"]])
CARDS = {
    "cambricon": [
        f"{datafile.load('cambricon')['vendor']}:{spec[kind]}"
        for spec in datafile.load("cambricon")["chips"].values()
        for kind in ("device", "virtual")
    ],
    "ascend": [
        f"{vendor}:{spec['device']}" for vendor in chips.VENDOR_IDS for spec in datafile.load("chips")["chips"].values()
    ],
}


def detect(pci: list[dict[str, str]], dmi_product: str) -> chips.Hardware | None:
    found = [hardware for vendor in VENDORS.values() if (hardware := vendor.detect(pci, dmi_product))]
    if len(found) > 1 or (found and found[0].vendor == "ascend" and cambricon.unsupported(pci)):
        raise ProvisionError(
            "This host has cards of two vendors. Move one kind to another host, or bind it to vfio-pci."
        )
    return found[0] if found else None


def unsupported(pci: list[dict[str, str]]) -> list[str]:
    return [name for vendor in VENDORS.values() for name in vendor.unsupported(pci)]
