"""Helm's releases. They are read from Helm's own storage, so that a converged run starts no Helm."""

import base64
import gzip
import json
from dataclasses import dataclass

from ....core.names import Json, digest
from ....kube.client import Kube, KubeError

RELEASE_NAMES = ("npu-operator", "node-feature-discovery", "mindcluster", "mindcluster-crds")
# The ConfigMap in which we record the releases that are ours.
RECORD = {"namespace": "kube-system", "name": "npuops-provision"}
# A release's status, for credentials that may not read Secrets.
UNREADABLE = "unreadable"


@dataclass(frozen=True)
class HelmRelease:
    name: str
    namespace: str
    status: str
    chart_version: str
    values: Json
    ours: bool
    # Somebody has given it values that we did not, or has installed it anew.
    edited: bool = False
    # Of the chart that we installed, if it was pinned.
    chart_sha256: str = ""


def read_releases(kube: Kube, recorded: dict[str, str]) -> dict[str, HelmRelease]:
    selector = f"owner=helm,status!=superseded,name in ({','.join(RELEASE_NAMES)})"
    try:
        secrets = kube.items("/api/v1/secrets", labelSelector=selector)
    except KubeError as error:
        if error.status != 403:
            raise
        places = {name: recorded.get(f"release.{name}") for name in RELEASE_NAMES}
        return {name: HelmRelease(name, place, UNREADABLE, "", {}, True) for name, place in places.items() if place}
    secrets.sort(key=lambda item: int(item["metadata"]["labels"]["version"]))
    stored = (
        json.loads(gzip.decompress(base64.b64decode(base64.b64decode(item["data"]["release"])))) for item in secrets
    )
    return {
        release["name"]: HelmRelease(
            release["name"],
            release["namespace"],
            release["info"]["status"],
            release["chart"]["metadata"]["version"],
            release.get("config") or {},
            ours=recorded.get(f"release.{release['name']}") == release["namespace"],
            edited=recorded.get(f"values.{release['name']}") not in (None, digest(release.get("config") or {})),
            chart_sha256=recorded.get(f"chart.{release['name']}", ""),
        )
        for release in stored
    }
