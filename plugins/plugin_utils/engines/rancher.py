"""Adds a handler to k3s and RKE2, which write containerd's config.toml from a Go template at each start."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from ..core.errors import ProvisionError
from . import handlers, toml_text
from .edit import Edit, Engine, Handler, kept_default, line_end
from .toml_text import Keys, Table, table_at

_V2, _V3 = "config.toml.tmpl", "config-v3.toml.tmpl"
_BASE = '{{ template "base" . }}\n'
_BASE_CALL = re.compile(r'\{\{-?\s*template\s+"base"')
# k3s has had the base template since August 2023, when it shipped this containerd.
_FIRST_WITH_BASE = (1, 7, 3)
_END = "# END npuops.provision"


def _begin(handler: Handler) -> str:
    return f"# BEGIN npuops.provision: {handler.title}"


def _our_block(handler: Handler) -> re.Pattern[str]:
    return re.compile(rf"^{re.escape(_begin(handler))}\r?\n.*?^{re.escape(_END)}(?:\r?\n|\Z)", re.MULTILINE | re.DOTALL)


def edit(engine: Engine, handler: Handler) -> Edit:
    path, kind = engine.path, engine.kind
    if not engine.text:
        raise ProvisionError(f"{path} is missing or empty. Start {kind} once, so that it writes the file.")
    loaded = toml_text.parse(engine.text, path)
    handlers.refuse_foreign_handler(table_at(loaded, handlers.section_keys(loaded, path, handler)), handler, path)
    # Our markers are TOML comments, so they come through the rendering, and what lies outside them is not ours.
    rendered = _our_block(handler).sub("", engine.text)
    document = toml_text.parse(rendered, path)
    name, old = _template(engine, document.get("version", 1))
    if name == _V2 and handlers.release(engine.version) >= (2,) and _is_only_ours(old, handler):
        return _move_to_version_3(engine, document, handler)
    template_path = str(PurePosixPath(path).with_name(name))
    if old.count(_begin(handler)) != len(_our_block(handler).findall(old)):
        raise ProvisionError(f"{template_path} has the line {_begin(handler)!r} without {_END!r}. Remove that block.")
    template = old if old.strip() else _BASE

    keys = handlers.section_keys(document, path, handler)
    section = table_at(document, keys)
    wanted = handlers.wanted_table(section, handler)
    runtime = "" if handlers.named(section, handler.name) else _tables((*keys, "runtimes", handler.name), wanted)
    default, note = _default(engine, rendered, keys, section, wanted, handler)

    live_runtime, live_default = (_as_template(part, template) for part in (runtime, default))
    if default and name == _V3 and _BASE_CALL.search(template):
        # Given --default-runtime, the base template writes this table itself, and a second one would be an error.
        live_default = f"{{{{ if not .NodeConfig.DefaultRuntime }}}}\n{live_default}{{{{ end }}}}\n"
    text = _with_block(template, live_default + live_runtime, handler) if runtime or default or old else old
    preview = _with_block(rendered, default + runtime, handler)
    toml_text.parse(preview, f"What {template_path} would render")
    return Edit(template_path, text, text != old, note, preview)


def _is_only_ours(template: str, handler: Handler) -> bool:
    return _begin(handler) in template and _our_block(handler).sub("", template).strip() == _BASE.strip()


def _move_to_version_3(engine: Engine, document: Table, handler: Handler) -> Edit:
    """After an upgrade to containerd 2, only the newer template can set the default. It wins over the older one."""
    section = table_at(document, handlers.section_keys(document, engine.path, handler))
    keys = handlers.section_keys({"version": 3}, engine.path, handler)
    # The base template writes the table above the runtimes only to name a default.
    kept: Table = {key: section[key] for key in ("default_runtime_name", "runtimes") if key in section}
    return edit(replace(engine, text="version = 3\n" + _tables(keys, kept), templates={}), handler)


def is_rendered(engine: Engine, edit: Edit) -> bool:
    return toml_text.parse(engine.text or "", engine.path) == toml_text.parse(edit.preview, edit.path)


def _template(engine: Engine, config_version: int) -> tuple[str, str]:
    """The name and the text of the template that the rendered file comes from, or would come from."""
    templates = engine.templates
    release = handlers.release(engine.version)
    # With containerd 2, the v3 template wins, the older one still serves, and with neither the result is version 3.
    reads_v3 = config_version >= 3 or release >= (2,)
    name = _V3 if reads_v3 and (_V3 in templates or (_V2 not in templates and config_version >= 3)) else _V2
    if name not in templates and "k3s" in engine.version and () < release < _FIRST_WITH_BASE:
        raise ProvisionError(
            f"This {engine.kind} is too old to have a base template that can be extended. Upgrade it to a release "
            f"of September 2023 or later, or put a complete {_V2} beside {engine.path}."
        )
    return name, templates.get(name, "")


def _default(
    engine: Engine, rendered: str, keys: Keys, section: Table, wanted: Table, handler: Handler
) -> tuple[str, str]:
    """The TOML that makes the handler the default, or a note that says why there is none."""
    if foreign := handlers.foreign_default(section, handler):
        return "", kept_default(foreign, handler)
    if section.get("default_runtime_name") == handler.name:
        return "", ""
    if toml_text.can_append(rendered, keys):
        return _tables(keys, {"default_runtime_name": handler.name}), ""
    # The version 2 base template has closed the table that default_runtime_name belongs in, and --default-runtime
    # takes only runtimes that k3s finds itself. containerd 1.x also reads its default from a table below that one.
    older = (*keys, "default_runtime")
    if () < handlers.release(engine.version) < (2,) and toml_text.can_append(rendered, older):
        return _tables(older, wanted), (
            f"Run site.yml again when an upgrade of {engine.kind} brings containerd 2. That ignores the table that "
            f"makes {handler.name} the default now, so pods would start without their NPUs."
        )
    return "", (
        f"{kept_default('runc', handler)} The {engine.kind} template already defines the table that names the default; "
        f'set default_runtime_name = "{handler.name}" there, or move from {_V2} to {_V3}.'
    )


def _tables(keys: Keys, values: Table) -> str:
    return toml_text.update("", values, keys)


def _as_template(toml: str, template: str) -> str:
    """Lets the cgroup driver follow runc's, which k3s decides at each start."""
    text = toml.replace("{{", '{{ "{{" }}')
    if _BASE_CALL.search(template) or re.search(r"=\s*\{\{-?\s*\$?\.SystemdCgroup", template):
        return re.sub(r"(?m)^(\s*SystemdCgroup = )\w+$", r"\1{{ .SystemdCgroup }}", text)
    return text


def _with_block(text: str, body: str, handler: Handler) -> str:
    """The text with our block in the place of an earlier one, or else at the end."""
    newline = line_end(text)
    block = f"{_begin(handler)}\n{body}{_END}\n".replace("\n", newline) if body else ""
    if _our_block(handler).search(text):
        return _our_block(handler).sub(lambda __: block, text)
    # A closing "-}}" would swallow the line break in front of the marker, so a comment takes that place.
    if block and text.rstrip().endswith("-}}"):
        block = f"#{newline}{block}"
    return text + (newline if block and not text.endswith("\n") else "") + block


def undo(engine: Engine, handler: Handler) -> Edit:
    name, old = _template(engine, toml_text.parse(engine.text or "", engine.path).get("version", 1))
    text = _our_block(handler).sub("", old)
    return Edit(str(PurePosixPath(engine.path).with_name(name)), text, text != old)
