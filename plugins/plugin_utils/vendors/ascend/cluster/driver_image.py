"""Plans what Alauda's image-based driver needs: its tag, and its place in ACP's whitelist."""

from __future__ import annotations

import re

from ..cluster.state import Cluster, query
from ..model import Json, Plan, listing
from . import form
from .context import Choices

DRIVER_REPOSITORY = "mlops/ascend-driver"


def driver_image_tag(version: str, chip: str, facts: Json) -> str:
    """Alauda publishes one example of a tag, for openEuler. Empty where it gives no guidance."""
    match = re.fullmatch(r"(.+)\.(oe\w+)\.(aarch64|x86_64)", facts["kernel"]["running"])
    return f"{form.vendor_spelling(version)}-{chip}-{match[1]}-{match[2]}" if match else ""


def plan_whitelist(choices: Choices, cluster: Cluster, tags: set[str]) -> Plan:
    result, settings = Plan(), choices.settings
    repository = query("driver.image.repository", settings.operator_form_extra) or DRIVER_REPOSITORY
    if not re.match(r"[^/]+[.:][^/]+/", repository):
        repository = f"{settings.image_registry or cluster.platform.get('registry')}/{repository}"
    listed = query("spec.repoList", cluster.whitelist) or []
    absent = [image for image in (f"{repository}:{tag}" for tag in sorted(tags)) if image not in listed]
    if absent and "ImageWhiteList" in cluster.apis:
        result.add("whitelist", f"allow {listing(absent)}", images=absent)
    return result
