"""Says whether Huawei supports a chip on a host's operating system."""

import re
from dataclasses import dataclass

from ...core import versions
from ...releases.architectures import normalize_arch
from .chips import normalize_chip
from .tables import table


@dataclass(frozen=True)
class Support:
    name: str
    supported: bool
    # What Huawei lists for this chip and architecture, or the minimum driver if only that is not met.
    needed: str
    in_alauda_guide: bool
    # The service packs that Huawei lists, if the host has another.
    listed_instead: str = ""


def check(os_release: dict[str, str], chip: str, arch: str, product: str, driver_version: str | None) -> Support:
    """Judges a host by its parsed /etc/os-release. Without a driver version, no minimum applies."""
    data = table("systems")
    chip, arch = normalize_chip(chip), normalize_arch(arch)
    system, name = _identify(os_release)
    guide = data["alauda_guide"]
    in_guide = arch == guide["arch"] and chip in guide["chips"] and _is_among(system, guide["systems"])
    listed = data["supported"][chip][arch]
    needed = ", ".join(listed) or f"an aarch64 host: Huawei lists no system for {chip} on {arch}"
    if not _is_among(system, listed):
        return Support(name, False, needed, in_guide)
    rules = [
        rule for rule in data["minimum_drivers"] if rule["product"] in product and _is_among(system, rule["systems"])
    ]
    minimum = max((rule["driver"] for rule in rules), key=versions.sort_key, default=None)
    if minimum and driver_version and versions.sort_key(driver_version) < versions.sort_key(minimum):
        return Support(name, False, f"driver {minimum} or later for {product} on {name}", in_guide)
    packs = [f"{system} {pack}".strip() for pack in data["service_packs"].get(system, [])]
    return Support(name, True, needed, in_guide, "" if name in packs else ", ".join(packs))


def _identify(os_release: dict[str, str]) -> tuple[str, str]:
    """The system as the table spells it, and its name with the service pack or point release."""
    os_id = os_release.get("ID", "")
    family = table("systems")["names"].get(os_id.lower())
    release, version = os_release.get("VERSION_ID", "").upper(), os_release.get("VERSION", "")
    if family is None:
        # No ID_LIKE: a derivative has its own kernel, which is what the driver is built against.
        return "", f"{os_release.get('NAME') or os_id or 'an unknown system'} {release}".strip()
    pack = re.search(r"SP([0-9]+)", version)
    if family == "EulerOS" and pack:
        # Every EulerOS says 2.0, and 2.0 SP10 is what Huawei calls 2.10.
        system = f"{family} {release.partition('.')[0]}.{pack[1]}"
        return system, system
    system = f"{family} {release}".strip()
    point = re.match(rf"{re.escape(release)}(\.[0-9]+)", version)
    return system, system + (f" {pack[0]}" if pack else point[1] if point else "")


def _is_among(system: str, listed: list[str]) -> bool:
    """A listed name also covers its continuations: "CentOS 7" has 7.9, while "EulerOS 2.1" would not have 2.10."""
    return any(re.match(rf"{re.escape(entry)}(?![0-9])", system) for entry in listed)
