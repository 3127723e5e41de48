"""Names of container images."""

from __future__ import annotations

import re


def full_reference(image: str) -> str:
    """ctr, unlike Docker and the kubelet, completes nothing."""
    if not re.match(r"(localhost|[^/]+[.:][^/]+)/", image):
        image = f"docker.io/{image}" if "/" in image else f"docker.io/library/{image}"
    return image if ":" in image.rpartition("/")[2] else f"{image}:latest"
