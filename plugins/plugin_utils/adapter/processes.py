"""How a task's process behaves towards its run: it ends with it, and can leave a helper behind."""

import math
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from ..apply.store import FREED_BY
from .file_store import FileStore

LOOK_SECONDS = 0.05
PARALLEL_REQUESTS = 4


@dataclass(frozen=True)
class Playbook:
    """The ansible-playbook process that forked this task."""

    pid: int
    store: FileStore

    def end_task_if_dead(self) -> None:
        """A task outlives a killed ansible-playbook, and must not go on to claim, drain or change a node by itself."""
        if os.getppid() != self.pid:
            os._exit(1)

    def sleep(self, seconds: float) -> None:
        """A slot that this run frees ends the pause, so that the next node starts at once."""
        deadline, freed_by = time.monotonic() + seconds, self.store.get(FREED_BY)
        while time.monotonic() < deadline and self.store.get(FREED_BY) == freed_by:
            time.sleep(LOOK_SECONDS)
        self.end_task_if_dead()

    def in_background(self, function: Callable[[Callable[[float], bool]], None], ends_with_run: bool = False) -> None:
        """In a process of its own, as each task is one."""
        if os.fork():
            return
        try:
            os.setsid()
            # Whoever reads the run's output must see it end.
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))
            for descriptor in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            if ends_with_run:
                threading.Thread(target=self._end_with_run, daemon=True).start()
                function(self._sleep_while_alive)
            else:
                # The Kubernetes client keeps keys in temporary files, and the run's own folder goes with the run.
                with tempfile.TemporaryDirectory(dir=self.store.folder.parents[1]) as tempfile.tempdir:
                    function(self._sleep_while_alive)
        finally:
            os._exit(0)

    def _end_with_run(self) -> None:
        self._sleep_while_alive(math.inf)
        os._exit(0)

    def _sleep_while_alive(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        with suppress(ProcessLookupError):
            while time.monotonic() < deadline:
                time.sleep(10 * LOOK_SECONDS)
                os.kill(self.pid, 0)
            return True
        return False


def in_threads[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        return list(pool.map(function, items))
