"""Turns JSON into typed values, and keeps the values that vendors and features add to shared ones."""

from dataclasses import dataclass

lazy import msgspec

from .errors import ProvisionError


class Malformed(ProvisionError):
    """The message says which field is missing or wrong."""


def parse[Value](data: object, kind: type[Value]) -> Value:
    """Keys that `kind` does not know are left out."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise Malformed(str(error)) from error


@dataclass(frozen=True)
class ByType:
    """At most one value of each type, so that its owner gets it back typed."""

    values: tuple[object, ...] = ()

    def __getitem__[Value](self, kind: type[Value]) -> Value:
        return next(value for value in self.values if isinstance(value, kind))

    def get[Value](self, kind: type[Value]) -> Value | None:
        return next((value for value in self.values if isinstance(value, kind)), None)

    def with_value(self, value: object) -> ByType:
        return ByType((*(other for other in self.values if type(other) is not type(value)), value))
