from __future__ import annotations

from functools import partial
from typing import Any

from ..module_utils.system import rehearsal
from ..plugin_utils import preflight
from ..plugin_utils.action_base import ProvisionAction, as_problems
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.host.link import DOWNLOAD_SECONDS
from ..plugin_utils.model import Json
from ..plugin_utils.observation import Unobserved


class ActionModule(ProvisionAction):
    def act(self, **_: Any) -> Json:
        questions = preflight.questions(self.seen, self.progress.plan)
        names, remote = questions.get("os_packages", []), questions.get("packages", [])
        steps = self.progress.plan.steps
        archive = steps["os_packages"].arguments["archive"] if names else {}
        answers: Json = {"sources": {}}
        try:
            # The rehearsal needs the bundle's OS packages before they are in the cache.
            staged = steps["packages"].arguments["packages"] if "packages" in steps else []
            for item in (item for item in staged if item["sha256"] == archive.get("sha256")):
                if item["kind"] == "controller":
                    item = item | {"arrived": self.connection.push(item["source"])}
                    remote.append(item)
                archive = archive | {"source": item.get("arrived", item["source"])}
            if questions:
                keep, route = not (self.progress.plan.problems or self._task.check_mode), self.seen.settings.route
                call = partial(
                    rehearsal.rehearse, names=names, archive=archive, packages=remote, route=route, keep=keep
                )
                answers = self.link.call(call, DOWNLOAD_SECONDS, "preflight")
        except ProvisionError as error:
            self.store.put(f"seen {self.host}", Unobserved(self.host, as_problems(error)[0]))
            return {}
        self.seen.sources |= answers["sources"]
        if names:
            self.seen.os_rehearsal = {**answers["os_packages"], "asked": names}
        self.store.put(f"seen {self.host}", self.seen)
        return {"changed": answers.get("changed", False)}
