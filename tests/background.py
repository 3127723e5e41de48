"""A playbook that runs while the test acts on the lab."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests import campaign, evidence
from tests.playbooks import Result


class Run:
    def __init__(self, play, playbook, *options, **variables):
        # A pipe that nobody reads would fill up, and stop the playbook.
        self._log = Path(tempfile.mkdtemp(dir=play.folder), "output.log")
        self._started = time.time()
        with self._log.open("w") as log:
            self._process = play.start(playbook, *options, stdout=log, **variables)

    @property
    def last_output_time(self):
        return self._log.stat().st_mtime

    def wait_until(self, condition):
        """Return False if the playbook ends first."""
        evidence.eventually(lambda: condition() or self._process.poll() is not None, 180)
        return self._process.poll() is None

    def send(self, signal):
        """To the process group, as a terminal does."""
        os.killpg(self._process.pid, signal)

    def kill(self):
        if self._process.poll() is None:
            campaign.kill(self._process, with_workers=True)

    def finish(self, seconds=300):
        try:
            code = self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"The playbook did not end:\n{self._log.read_text()[-3000:]}") from None
        output = self._log.read_text()
        print(output)
        return Result(code, output, self.last_output_time - self._started)
