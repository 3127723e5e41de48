"""Where images come from."""

import re


def in_registry(image: str, registry: str) -> str:
    """The image with its host replaced, which is how registries are mirrored."""
    path = re.sub(r"^(localhost|[^/]+[.:][^/]+)/", "", image)
    return f"{registry}/{path}" if registry else image
