"""The errors that reach a user as a message, never as a traceback."""

from importlib import import_module
from typing import Any


class ProvisionError(Exception):
    """Something that the user can act on. The message names the cause and the fix."""


class InputError(ProvisionError):
    """A variable or a file that the user gave is wrong."""


def require(library: str) -> Any:
    """Import it late, so that a controller without it gets this message, and ansible-doc works all the same."""
    try:
        return import_module(library)
    except ImportError as error:
        raise ProvisionError(
            f"The controller's Python lacks {library}. Run `pip install -r requirements.txt`."
        ) from error
