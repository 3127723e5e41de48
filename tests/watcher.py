"""Records, from the API server's own watch streams, how much was ever out of service at once."""

import threading
import time

NODE_FIELDS = '{.type} {.object.metadata.name} {.object.spec.unschedulable}{"\\n"}'
POD_FIELDS = (
    "{.type} {.object.metadata.name} "
    '{.object.status.conditions[?(@.type=="Ready")].status}{.object.metadata.deletionTimestamp}{"\\n"}'
)


class Watcher:
    def __init__(self, lab, app):
        self._lab, self._app = lab, app
        self._processes, self._stopping = [], False
        # Each entry is a time and the names that were cordoned, or the pods that were ready, from then on.
        self.cordoned, self.ready = [], []

    def __enter__(self):
        self._threads = [
            threading.Thread(target=self._follow, args=(["nodes"], NODE_FIELDS, "true", self.cordoned)),
            threading.Thread(
                target=self._follow, args=(["pods", f"--selector=app={self._app}"], POD_FIELDS, "True", self.ready)
            ),
        ]
        for thread in self._threads:
            thread.start()
        time.sleep(1)
        # The first lines list what exists, one object at a time.
        del self.ready[:-1]
        return self

    def __exit__(self, *_):
        self._stopping = True
        for thread in self._threads:
            while thread.is_alive():
                for process in self._processes:
                    process.kill()
                thread.join(0.2)

    def _follow(self, what, fields, counted, history):
        current = set()
        while not self._stopping:
            process = self._lab.popen(
                ["kubectl", "get", *what, "--watch", "--output-watch-events", f"--output=jsonpath={fields}"]
            )
            self._processes.append(process)
            for line in process.stdout:
                event, name, state, *_ = [*line.split(), "", "", ""]
                if event in ("ADDED", "MODIFIED", "DELETED"):
                    current = current | {name} if state == counted and event != "DELETED" else current - {name}
                    history.append((time.time(), current))
            process.wait()
            time.sleep(0.2)

    @property
    def most_cordoned(self):
        return max(len(names) for _, names in self.cordoned)

    @property
    def fewest_ready(self):
        return min(len(names) for _, names in self.ready)

    def window(self, node):
        """When a node was first cordoned, and when it was last seen so."""
        times = [index for index, (_, names) in enumerate(self.cordoned) if node.kube_name in names]
        return self.cordoned[times[0]][0], self.cordoned[times[-1] + 1][0]
