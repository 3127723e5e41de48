"""The spellings of the architectures, in variables and in file names."""

import re

from ..core.errors import InputError

_ARCHITECTURES = {
    "aarch64": "aarch64",
    "arm64": "aarch64",
    "arm": "aarch64",
    "x86_64": "x86_64",
    "amd64": "x86_64",
    "x64": "x86_64",
    "x86": "x86_64",
}


def normalize_arch(value: object) -> str:
    arch = _ARCHITECTURES.get(str(value).strip().lower().replace("-", "_"))
    if arch is None:
        raise InputError(f"{value!r:.80} is not a supported architecture. Use aarch64 or x86_64.")
    return arch


_ARCH = re.compile(r"(?<![a-z0-9])(aarch64|arm64|x86[_-]64|amd64)(?![a-z0-9])", re.IGNORECASE)


def package_arch(file_name: str) -> str | None:
    """The architecture that a package's name states. Firmware states none."""
    found = _ARCH.search(file_name)
    return normalize_arch(found[1]) if found else None


def without_arch(name: str) -> str:
    return _ARCH.sub("", name)
