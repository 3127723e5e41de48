from __future__ import annotations

from typing import Any

from ..module_utils import package_store
from ..plugin_utils import preflight
from ..plugin_utils.action_base import ProvisionAction, as_problems
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.model import Json
from ..plugin_utils.observation import Unobserved


class ActionModule(ProvisionAction):
    def act(self, **_: Any) -> Json:
        questions = preflight.questions(self.seen, self.progress.plan)
        names, packages = questions.get("os_packages", []), questions.get("packages", [])
        for item in (item for item in packages if item["kind"] == "controller"):
            self.seen.sources[item["source"]] = self._probe_here(item["source"])
        remote = [item for item in packages if item["kind"] != "controller"]
        archive = self.progress.plan.steps["os_packages"].arguments["archive"] if names else {}
        answers: Json = {"sources": {}}
        try:
            # The rehearsal needs the bundle's OS packages before they are in the cache.
            for item in (item for item in packages if item["sha256"] == archive.get("sha256")):
                if item["kind"] == "controller":
                    item = item | {"arrived": self.push(item["source"])}
                    remote.append(item)
                archive = archive | {"source": item.get("arrived", item["source"])}
            if remote or names:
                request = {"os_packages": names, "packages": remote, "archive": archive}
                keep, route = not self.progress.plan.problems, self.seen.settings.route
                answers = self.call("npu_preflight", {**request, "keep": keep, "route": route})
        except ProvisionError as error:
            self.store.put(f"seen {self.host}", Unobserved(self.host, as_problems(error)[0]))
            return {}
        self.seen.sources |= answers["sources"]
        if names:
            self.seen.os_rehearsal = {**answers["os_packages"], "asked": names}
        self.store.put(f"seen {self.host}", self.seen)
        return {"changed": answers.get("changed", False)}

    def _probe_here(self, path: str) -> Json:
        """Hashed once, however many hosts want it."""
        with self.store.locked(path):
            answer: Json = self.store.get(f"probe {path}") or package_store.probe(path)
            self.store.put(f"probe {path}", answer)
        return answer
