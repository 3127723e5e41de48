"""Where images come from."""

import re


def in_registry(image: str, registry: str) -> str:
    """The image with its host replaced, which is how registries are mirrored."""
    path = re.sub(r"^(localhost|[^/]+[.:][^/]+)/", "", image)
    return f"{registry}/{path}" if registry else image


def full_name(image: str) -> str:
    """The one spelling of a name that may leave out Docker's registry, or its tag."""
    path = re.sub(r"^docker\.io/(library/)?", "", image)
    return path if re.search(r"[:@][^/]*$", path) else f"{path}:latest"
