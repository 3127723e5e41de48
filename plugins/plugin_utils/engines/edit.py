"""What the editors of all container engines share."""

from dataclasses import dataclass, field

from ..core.errors import ProvisionError

_DEFAULT_STAYS = "The default runtime stays"


@dataclass(frozen=True)
class Runc:
    """The runc that a vendor's runtime finds on the engine's PATH."""

    # Empty if there is none.
    path: str
    search_path: str
    # For the file and each folder above it that is not root's alone: why.
    untrusted: dict[str, str]


@dataclass(frozen=True)
class Engine:
    """A running engine, as a node reports it. Its texts can hold registry passwords."""

    # containerd, k3s, rke2 or docker
    kind: str
    version: str
    path: str
    # None if the file is absent.
    text: str | None = field(repr=False)
    # The output of `containerd config dump`.
    effective: str = field(repr=False)
    # Those of k3s and RKE2, by file name.
    templates: dict[str, str] = field(repr=False)
    # The values of those flags of its process that are about runtimes.
    flags: dict[str, list[str]] = field(default_factory=dict)
    # Why no edit of its file could take effect.
    obstacle: str = ""
    runc: Runc | None = None


@dataclass(frozen=True)
class Handler:
    """A vendor's runtime, as an engine is to know it."""

    name: str
    binary: str
    # For messages, and for the marker in a template.
    title: str
    # The product that installs the binary.
    software: str


@dataclass(frozen=True)
class Edit:
    path: str
    text: str
    changed: bool
    # What the user must know, such as that pods need runtimeClassName.
    note: str = ""
    # The configuration that the engine would load. It differs from the text only where that is a template.
    preview: str = ""
    # For an engine that keeps its default runtime until a file names another: such a file.
    undone: str = ""

    @property
    def keeps_another_default(self) -> bool:
        return self.note.startswith(_DEFAULT_STAYS)


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def kept_default(default: str, handler: Handler) -> str:
    return f"{_DEFAULT_STAYS} {default}, so pods that use an NPU need runtimeClassName: {handler.name}."


def foreign_handler(path: str, found: object, handler: Handler) -> ProvisionError:
    return ProvisionError(
        f"{path} already has a runtime named {handler.name}, which runs {found or 'another program'} and not "
        f"{handler.binary}. Remove or rename that runtime, or install {handler.software} where it points."
    )
