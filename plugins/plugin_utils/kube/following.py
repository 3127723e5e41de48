"""Follows a kind of object for days, with one listing and one open request."""

from collections.abc import Iterable
from typing import NoReturn, Protocol

from ..core.names import Json
from .client import Kube, KubeError

# Something between us and the server may end the request sooner.
WATCH_SECONDS = 24 * 3600
LONGEST_PAUSE = 60


class Follower(Protocol):
    def start_over(self, items: Iterable[Json]) -> None: ...
    def change(self, item: Json, is_gone: bool) -> None: ...


def follow(kube: Kube, path: str, follower: Follower, **filters: str) -> NoReturn:
    if not kube.watch:
        raise AssertionError("this client cannot watch")
    version, pause = "", 1
    while True:
        try:
            if not version:
                # Taken before the listing, so that a change may come twice but none is missed.
                before = kube.get(path, limit=1, **filters)["metadata"]["resourceVersion"]
                follower.start_over(kube.stream(path, **filters))
                version = before
            query = {"resourceVersion": version, "allowWatchBookmarks": "true", **filters}
            for event in kube.watch(path, {"watch": "true", "timeoutSeconds": WATCH_SECONDS, **query}):
                if event["type"] == "ERROR":
                    raise KubeError(event["object"]["code"], event["object"]["message"])
                version, pause = event["object"]["metadata"]["resourceVersion"], 1
                if event["type"] != "BOOKMARK":
                    follower.change(event["object"], event["type"] == "DELETED")
        except KubeError as error:
            # The server no longer has the changes since our version.
            version = "" if error.status == 410 else version
            pause = min(2 * pause, LONGEST_PAUSE)
        kube.sleep(pause)
