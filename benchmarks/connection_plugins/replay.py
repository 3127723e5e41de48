"""Answers every module call with one recorded observation, under the host's own identity."""

import os
from pathlib import Path

from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: replay
short_description: Replay a recorded observation
description: The file is named by the variable REPLAY, and has HOST where a host's name goes.
extends_documentation_fragment: [connection_pipelining]
author: The npuops.provision contributors
"""


class Connection(ConnectionBase):
    transport = "replay"
    has_pipelining = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        recorded = Path(os.environ["REPLAY"]).read_text()
        return 0, recorded.replace("@HOST@", self._play_context.remote_addr).encode(), b""

    def put_file(self, in_path, out_path):
        raise NotImplementedError

    fetch_file = put_file

    def close(self):
        self._connected = False
