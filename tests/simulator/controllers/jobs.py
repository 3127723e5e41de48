"""Jobs. A pod that is evicted or deleted counts as failed, as under the default pod replacement policy."""

from collections import defaultdict
from dataclasses import dataclass

from ..objects import controller_of, key_of
from .base import Controller, is_active, owner_key


@dataclass
class Progress:
    succeeded: int = 0
    failed: int = 0
    next_start: float = 0


class JobController(Controller):
    name = "job-controller"

    def __init__(self, api):
        super().__init__(api)
        self._progress = defaultdict(Progress)
        api.listen(self._job_changed, "Job")
        api.listen(self._pod_changed, "Pod")

    def _job_changed(self, who, verb, old, new):
        if new and who != self.name:
            self.enqueue(key_of(new))

    def _pod_changed(self, who, verb, old, new):
        owner = old and controller_of(old)
        if not owner or owner["kind"] != "Job" or not is_active(old) or (new and is_active(new)):
            return
        progress = self._progress[owner["uid"]]
        if new and new["status"]["phase"] == "Succeeded":
            progress.succeeded += 1
        else:
            backoff = min(10 * 2**progress.failed, 600)
            progress.failed += 1
            progress.next_start = self.clock.now() + backoff
            self.clock.after(backoff, self.enqueue, owner_key(old, owner))
        self.enqueue(owner_key(old, owner))

    def sync(self, key):
        job = self.store.tables["Job"].get(key)
        if job is None or "conditions" in job["status"]:
            return
        spec, uid = job["spec"], job["metadata"]["uid"]
        progress, parallelism = self._progress[uid], spec.get("parallelism", 1)
        pods = list(filter(is_active, self.store.find("Pod", "owner", uid)))
        remaining = spec.get("completions", parallelism) - progress.succeeded
        status = {"succeeded": progress.succeeded, "failed": progress.failed}
        if progress.failed > spec.get("backoffLimit", 6):
            status["conditions"] = [{"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded"}]
            for pod in pods:
                self.api.delete(self.name, pod)
        elif remaining <= 0:
            status["conditions"] = [{"type": "Complete", "status": "True"}]
        elif self.clock.now() < progress.next_start:
            status["active"] = len(pods)
        else:
            status["active"] = min(parallelism, remaining)
            for _ in range(status["active"] - len(pods)):
                self.create_child(job, "Pod", spec["template"]["metadata"], spec["template"]["spec"])
        self.set_status(job, {name: value for name, value in status.items() if value})
