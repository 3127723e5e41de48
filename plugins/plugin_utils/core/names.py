"""The names by which we mark what is ours, and the format of what we store."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

type Json = dict[str, Any]

PREFIX = "npuops.provision/"
OURS = {"app.kubernetes.io/managed-by": "npuops.provision"}
FORMAT = 1


def is_ours(labels: Mapping[str, str]) -> bool:
    return OURS.items() <= labels.items()


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
