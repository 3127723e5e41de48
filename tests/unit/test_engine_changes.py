import os
import time

import pytest

from plugins.module_utils.base import records
from plugins.module_utils.engines import edit


@pytest.fixture
def change(tmp_path, monkeypatch):
    """Edits a config file as the module does, for an engine that always comes back."""
    monkeypatch.setattr(records, "STATE_DIR", tmp_path)
    monkeypatch.setattr(edit, "_restart", lambda *_, **__: "")
    stamps = iter(range(9))
    monkeypatch.setattr(time, "strftime", lambda _: str(next(stamps)))
    path = tmp_path / "daemon.json"
    path.write_text("original")

    def apply(text, remove=False):
        change = {"path": os.fspath(path), "text": text, "preview": text, "remove": remove}
        edit._reconfigure({"kind": "docker"}, change | {"replaces": edit.digest(path.read_text())}, timeout=1)
        return path

    return apply


def test_removal_gives_an_untouched_file_back_exactly(change):
    change("original ascend")
    assert change("original, respelled", remove=True).read_text() == "original"


def test_removal_keeps_what_somebody_added_between_two_of_our_edits(change):
    change("original ascend").write_text("original theirs")
    change("original theirs ascend")
    assert change("original theirs", remove=True).read_text() == "original theirs"
