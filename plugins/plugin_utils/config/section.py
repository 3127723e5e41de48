"""The variables come in sections. Each vendor and feature brings its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

from ..core.names import Json


@dataclass(frozen=True)
class Section:
    """Each field is a variable without its npu_. Types, choices and defaults come from the roles' argument specs."""

    # Its variables describe the cluster, and so must be the same for every host with a card.
    FOR_FLEET: ClassVar[bool] = False
    # By field: a function that checks a value that is set, and returns it in its one spelling.
    CHECKS: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}
    # Variables that only tasks read, under no_log, so that no plan or stored state ever holds them.
    SECRETS: ClassVar[tuple[str, ...]] = ()

    # Every section's values, from which `of` makes another section.
    _values: Mapping[str, Any] = field(repr=False, compare=False)

    @classmethod
    def derive(cls, values: Mapping[str, Any]) -> Json:
        """The values of the fields that are no variables, or that depend on other variables."""
        return {}

    @classmethod
    def build(cls, values: Mapping[str, Any]) -> Self:
        return cls(values, *[values[name] for name in _names(cls)])

    def of[Other: Section](self, section: type[Other]) -> Other:
        return section.build(self._values)

    def changed(self, **values: Any) -> Self:
        """Use this and not dataclasses.replace, so that the other sections see the change too."""
        return self.build({**self._values, **values})

    def fill(self, text: str) -> str:
        """The text with each {name} replaced by that variable's value."""
        return text.format_map(self._values)

    def for_fleet(self) -> Json:
        """The values that hosts must agree on, by variable."""
        return {f"npu_{name}": getattr(self, name) for name in _names(type(self)) if self.FOR_FLEET and name != "given"}


def _names(section: type[Section]) -> list[str]:
    return [item.name for item in fields(section)][1:]
