"""The vendors and the features that take part in a run."""

from ..config.section import Section
from ..host.extension import Extension
from ..vendors import registry

EXTENSIONS: tuple[Extension, ...] = (*registry.vendors(), Monitoring())
SECTIONS: tuple[type[Section], ...] = tuple(section for extension in EXTENSIONS for section in extension.sections)
