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
        packages = questions.get("packages", [])
        for item in (item for item in packages if item["kind"] == "controller"):
            self.seen.sources[item["source"]] = self._probe_here(item["source"])
        remote = [
            {key: item[key] for key in ("package", "sha256", "source")}
            for item in packages
            if item["kind"] != "controller"
        ]
        names = questions.get("os_packages", [])
        answers: Json = {"sources": {}}
        try:
            if remote or names:
                keep = not self.progress.plan.problems
                answers = self.call("npu_preflight", {"os_packages": names, "packages": remote, "keep": keep})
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
