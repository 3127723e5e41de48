"""Adds a handler to containerd's own config.toml."""

from pathlib import PurePosixPath

from ..core.errors import ProvisionError
from . import handlers, toml_text
from .edit import Edit, Engine, Handler, kept_default
from .toml_text import Table, merged, table_at

_CRI_PLUGINS = ("cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime")
# From this release on, an import's plugin settings are merged. Before, they replace the plugin's whole section.
_MERGES_IMPORTS = (2,)


def edit(engine: Engine, handler: Handler) -> Edit:
    path, old = engine.path, engine.text or ""
    text = _with_one_binary(old, path, handler)
    release = handlers.release(engine.version)
    document = toml_text.parse(text, path)
    _refuse_unusable(document, path)
    changes = _version_to_add(document, release, path)
    keys = handlers.section_keys(document | changes, path, handler)
    if document.get("version", 1) >= 3 and () < release < (2,):
        raise ProvisionError(f"{path} is written for containerd 2, and 1.x ignores its runtimes. Use version = 2.")
    own = table_at(document, keys)
    effective = _effective_section(engine, handler)
    current = merged(effective, own)
    for section in (own, effective):
        handlers.refuse_foreign_handler(section, handler, path)
    foreign = handlers.foreign_default(current, handler) or handlers.foreign_default(effective, handler)
    note = kept_default(foreign, handler) if foreign else ""

    imported = bool(_imports(document, path) and effective)
    if (
        imported
        and handlers.named(effective, handler.name)
        and (foreign or effective.get("default_runtime_name") == handler.name)
    ):
        return Edit(path, text, text != old, note, text)
    if imported:
        _refuse_overriding_imports(document, own, effective, release, path, handler)
    section = _section_changes(own, current, handler, keeps_default=bool(foreign))
    if section:
        changes["plugins"] = {keys[1]: {keys[2]: section}}
    edited = toml_text.update(text, changes)
    if changes and toml_text.parse(edited, f"The edited copy of {path}") != merged(document, changes):
        raise ProvisionError(
            f"{path} is laid out in a way that cannot be edited safely. Add {handler.name} to it yourself."
        )
    return Edit(path, edited, edited != old, note, edited)


def _with_one_binary(text: str, path: str, handler: Handler) -> str:
    """Release 0.2 copied runc's binaryName into the handler, and containerd 2 prefers that to BinaryName."""
    document = toml_text.parse(text, path)
    keys = (*handlers.section_keys(document, path, handler), "runtimes", handler.name, "options")
    options = table_at(document, keys)
    if options.get("BinaryName") == handler.binary:
        for spelling in handlers.spellings(options, "BinaryName")[1:]:
            text = toml_text.without(text, (*keys, spelling))
    return text


def _imports(document: Table, path: str) -> list[str]:
    """A file that was saved from a dump of 1.x imports itself, which containerd skips."""
    return [name for name in document.get("imports") or () if PurePosixPath(path).parent / name != PurePosixPath(path)]


def _refuse_unusable(document: Table, path: str) -> None:
    if any(plugin in _CRI_PLUGINS for plugin in document.get("disabled_plugins", ())):
        raise ProvisionError(
            f"{path} turns the CRI plugin off in disabled_plugins, as Docker's containerd.io package does, so no pod "
            "runs on this containerd. For Kubernetes, remove that entry and restart containerd. If the containers "
            "are Docker's, configure Docker instead."
        )
    if any(table_at(document, ("plugins", plugin)).get("systemd_cgroup") for plugin in _CRI_PLUGINS):
        raise ProvisionError(
            f"{path} sets systemd_cgroup, which works only with containerd's retired v1 shim. Remove it, and give "
            f'runc runtime_type = "{handlers.RUNC_SHIM}" and the option SystemdCgroup = true.'
        )


def _version_to_add(document: Table, release: tuple[int, ...], path: str) -> Table:
    """A file without a version is version 1. It gets a current one only if that changes nothing that it says."""
    if "version" in document:
        return {}
    names = [
        *table_at(document, ("plugins",)),
        *document.get("disabled_plugins", ()),
        *document.get("required_plugins", ()),
    ]
    if _imports(document, path) or any(str(name).startswith("io.containerd.") for name in names):
        raise ProvisionError(
            f"{path} has no version line but uses imports or the plugin names of a later version, so it is unclear "
            "which of its settings apply. Put version = 2 at its top, check the result with "
            "`containerd config dump`, and restart containerd."
        )
    return {} if names else {"version": 3 if release >= (2,) else 2}


def _effective_section(engine: Engine, handler: Handler) -> Table:
    source = "The output of `containerd config dump`"
    document = toml_text.parse(engine.effective, source)
    return _without_blanks(table_at(document, handlers.section_keys(document, source, handler)))


def _without_blanks(table: Table) -> Table:
    """A dump spells out every unset field, and those need not be copied into the user's file."""
    pruned = {key: _without_blanks(value) if isinstance(value, dict) else value for key, value in table.items()}
    return {key: value for key, value in pruned.items() if value or key == "SystemdCgroup"}


def _refuse_overriding_imports(
    document: Table, own: Table, effective: Table, release: tuple[int, ...], path: str, handler: Handler
) -> None:
    """The imported files are not at hand, so their effect is read from how the dump differs from the file."""
    default, effective_default = own.get("default_runtime_name") or "runc", effective.get("default_runtime_name")
    overridden = default == handler.name and effective_default == "runc"
    if release < _MERGES_IMPORTS:
        names, effective_names = (set(table_at(section, ("runtimes",))) - {"runc"} for section in (own, effective))
        options, effective_options = (
            {key: value for key, value in table_at(section, ("runtimes", "runc", "options")).items() if value}
            for section in (own, effective)
        )
        overridden = default != effective_default or names != effective_names or options != effective_options
    if overridden:
        raise ProvisionError(
            f"{path} imports {', '.join(_imports(document, path))}, where the CRI plugin is configured too, and that "
            f"would override the runtime {handler.name}. Move those settings into {path}, or add the runtime there."
        )


def _section_changes(own: Table, current: Table, handler: Handler, keeps_default: bool) -> Table:
    runtimes: Table = {}
    # containerd 1.x drops its built-in runc as soon as the file names any runtime.
    runc = handlers.named(current, "runc")
    if not handlers.named(own, handler.name) and (runc or not own.get("runtimes")):
        complete = merged(runc, {"runtime_type": runc.get("runtime_type") or handlers.RUNC_SHIM})
        if not handlers.named(own, "runc").get("runtime_type"):
            runtimes["runc"] = _lacking(handlers.named(own, "runc"), complete)
    runtimes[handler.name] = _handler_changes(
        handlers.named(own, handler.name), handlers.wanted_table(current, handler)
    )
    spelt = table_at(own, ("runtimes", handler.name, "options"))
    if options := runtimes[handler.name].get("options"):
        runtimes[handler.name]["options"] = {
            next(iter(handlers.spellings(spelt, key)), key): value for key, value in options.items()
        }
    changes: Table = _without_empty_tables({"runtimes": _without_empty_tables(runtimes)})
    if not keeps_default and own.get("default_runtime_name") != handler.name:
        changes["default_runtime_name"] = handler.name
    return changes


def _handler_changes(existing: Table, wanted: Table) -> Table:
    if not existing:
        return _without_empty_tables(wanted)
    # An existing handler keeps its own values, except the cgroup driver: pods fail unless that is the kubelet's.
    changes = _lacking(existing, _without_blanks(wanted))
    changes.get("options", {}).pop("SystemdCgroup", None)
    systemd = wanted["options"].get("SystemdCgroup")
    if systemd is not None and existing["options"].get("SystemdCgroup", False) != systemd:
        changes = merged(changes, {"options": {"SystemdCgroup": systemd}})
    return _without_empty_tables(changes)


def _without_empty_tables(table: Table) -> Table:
    return {key: value for key, value in table.items() if value != {}}


def _lacking(existing: Table, wanted: Table) -> Table:
    """The part of `wanted` for which `existing` has no value."""
    nested = {
        key: _lacking(table_at(existing, (key,)), value) for key, value in wanted.items() if isinstance(value, dict)
    }
    plain = {
        key: value for key, value in wanted.items() if key not in nested and existing.get(key, "") == "" and value != ""
    }
    return plain | {key: value for key, value in nested.items() if value}


def undo(engine: Engine, handler: Handler) -> Edit:
    path, old = engine.path, engine.text or ""
    document = toml_text.parse(old, path)
    keys = handlers.section_keys(document, path, handler)
    text = toml_text.without(old, (*keys, "runtimes", handler.name))
    if table_at(document, keys).get("default_runtime_name") == handler.name:
        text = toml_text.update(text, {"default_runtime_name": "runc"}, keys)
    if handlers.named(table_at(toml_text.parse(text, path), keys), handler.name):
        raise ProvisionError(
            f"{path} is laid out in a way that cannot be edited safely. Remove {handler.name} from it yourself."
        )
    return Edit(path, text, text != old)
