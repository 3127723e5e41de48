"""What the editors of all container engines share."""

from dataclasses import dataclass

from .errors import ProvisionError

HANDLER = "ascend"


@dataclass(frozen=True)
class Edit:
    path: str
    text: str
    changed: bool
    # What the user must know, such as that pods need runtimeClassName.
    note: str = ""
    # The configuration that the engine would load. It differs from the text only where that is a template.
    preview: str = ""


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def kept_default(name: str) -> str:
    return f"The default runtime stays {name}, so pods that use an NPU need runtimeClassName: {HANDLER}."


def foreign_handler(path: str, found: object, binary: str) -> ProvisionError:
    return ProvisionError(
        f"{path} already has a runtime named {HANDLER}, which runs {found or 'another program'} and not {binary}. "
        "Remove or rename that runtime, or install Ascend Docker Runtime where it points."
    )
