"""The runtime handlers in containerd's configuration, whichever file holds it."""

import re
from pathlib import PurePosixPath

from ..core.errors import ProvisionError
from .edit import Handler, foreign_handler
from .toml_text import Keys, Table, merged, table_at

RUNC_SHIM = "io.containerd.runc.v2"
_OPTIONS = ("BinaryName", "SystemdCgroup")

# The CRI plugin's name, by the file's version.
_PLUGINS = {
    1: "cri",
    2: "io.containerd.grpc.v1.cri",
    3: "io.containerd.cri.v1.runtime",
    4: "io.containerd.cri.v1.runtime",
}


def release(version_text: str) -> tuple[int, ...]:
    """The numbers in the output of `containerd --version`; empty if unknown."""
    found = re.search(r"([0-9]+)\.([0-9]+)\.([0-9]+)", version_text)
    return tuple(map(int, found.groups())) if found else ()


def section_keys(document: Table, path: str, handler: Handler) -> Keys:
    """Where the document keeps its runtimes and the name of the default one."""
    version = document.get("version", 1)
    if not isinstance(version, int) or version not in _PLUGINS:
        raise ProvisionError(
            f"{path} has version = {version!r}, and only 1 to {max(_PLUGINS)} are known. Correct it, or add the "
            f"runtime {handler.name} yourself."
        )
    return "plugins", _PLUGINS[version], "containerd"


def named(section: Table, name: str) -> Table:
    """A runtime's table, with one spelling for each option that we set."""
    runtime = table_at(section, ("runtimes", name))
    options = dict(table_at(runtime, ("options",)))
    for option in _OPTIONS:
        if values := [options.pop(key) for key in spellings(options, option)]:
            # A dump has the file's spelling beside a blank default.
            options[option] = next(filter(None, values), values[0])
    return runtime | {"options": options} if options else runtime


def spellings(options: Table, option: str) -> list[str]:
    """containerd also takes binaryName, which kubespray wrote. The usual spelling comes first."""
    return sorted((key for key in options if key.lower() == option.lower()), key=lambda key: key != option)


def program(runtime: Table) -> str:
    return str(table_at(runtime, ("options",)).get("BinaryName", ""))


def refuse_foreign_handler(section: Table, handler: Handler, path: str) -> None:
    existing = named(section, handler.name)
    if existing and program(existing) != handler.binary:
        raise foreign_handler(path, program(existing), handler)


def foreign_default(section: Table, handler: Handler) -> str:
    """The default runtime if somebody chose it, or else empty."""
    # In containerd 1.x this older table outranks default_runtime_name.
    older = table_at(section, ("default_runtime",))
    if older.get("runtime_type") and program(older) != handler.binary:
        return "the one in the default_runtime table"
    name = section.get("default_runtime_name") or "runc"
    if name not in ("runc", handler.name):
        return str(name)
    wrapped = program(named(section, name))
    if wrapped and wrapped != handler.binary and PurePosixPath(wrapped).name != "runc":
        return f"{name}, which runs {wrapped}"
    return ""


def wanted_table(section: Table, handler: Handler) -> Table:
    """runc's handler with the other binary. Where runc has none, the default one serves if it uses runc's shim."""
    model = named(section, "runc")
    if not model:
        default = named(section, str(section.get("default_runtime_name")))
        model = default if default.get("runtime_type") == RUNC_SHIM else {}
    # Only the runc shims read BinaryName. Some vendors' older installers move runc to a shim that does not.
    shim = str(model.get("runtime_type", ""))
    shim = shim if shim.startswith("io.containerd.runc.") else RUNC_SHIM
    return merged(model, {"runtime_type": shim, "options": {"BinaryName": handler.binary}})
