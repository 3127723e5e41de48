"""Collects what the vendor's support needs to know of one host."""

import json
from collections.abc import Iterator
from functools import partial

from ....module_utils.system import logs, npu_facts
from ...apply.session import Session
from ...apply.store import CLUSTER, SEEN
from ...host.link import Link
from ...host.observation import Host
from ...kube.client import Kube, KubeError
from ...kube.pods import Pod, read_pods
from ...kube.workloads import pods_of
from ...planner.observe import facts_request

POD_LINES = 2000
# The others can hold passwords.
FACTS = ("arch", "os_release", "kernel", "pci", "driver")


def collect(session: Session, host: str, link: Link, most_bytes: int) -> dict[str, str]:
    progress, seen = session.progress(host), session.store.get(SEEN.of(host))
    found = {"problems.txt": "\n".join(map(str, progress.all_problems))}
    if isinstance(seen, Host):
        found |= link.call(partial(logs.collect, vendor=progress.vendor, most_bytes=most_bytes), code="logs")
        # Read again, as support wants the tools' own words.
        raw = link.call(partial(npu_facts.observe, **facts_request(seen.settings, session.vendors)), code="facts")
        found["facts.json"] = json.dumps({key: raw.get(key) for key in FACTS}, indent=1)
    if progress.node:
        kube = session.cluster.kube
        # Only the vendors' pods; a user's own may log anything.
        components = [item for item in session.store.get(CLUSTER).workloads if item.component]
        for pod in pods_of(components, read_pods(kube, progress.node.name)):
            found.update(_logs_of(kube, pod, most_bytes))
    return found


def _logs_of(kube: Kube, pod: Pod, most_bytes: int) -> Iterator[tuple[str, str]]:
    for name in pod.container_names:
        try:
            text = kube.request("GET", f"{pod.path}/log", container=name, tailLines=POD_LINES, limitBytes=most_bytes)
        except KubeError as error:
            text = str(error)
        yield f"pods/{pod}/{name}.log", f"{pod.describe()}\n{text}"
