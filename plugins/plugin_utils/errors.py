"""The errors that reach a user as a message, never as a traceback."""


class ProvisionError(Exception):
    """Something that the user can act on. The message names the cause and the fix."""


class InputError(ProvisionError):
    """A variable or a file that the user gave is wrong."""
