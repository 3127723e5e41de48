"""Reads Kubernetes quantities. The API server writes 1000 as 1k."""

from decimal import Decimal
from functools import cache

lazy from kubernetes.utils import parse_quantity


@cache
def quantity(text: object) -> Decimal:
    return Decimal(parse_quantity(text))
