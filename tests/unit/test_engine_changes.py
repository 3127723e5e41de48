import json
import os
import time

import pytest

from plugins.module_utils.ascend.container_check import NO_IMAGE
from plugins.module_utils.base import records
from plugins.module_utils.engines import edit
from plugins.plugin_utils.core.errors import Failure
from plugins.plugin_utils.core.waiting import Waiter
from plugins.plugin_utils.host.link import Link
from plugins.plugin_utils.host.node_plan import Progress
from plugins.plugin_utils.host.work import Work
from plugins.plugin_utils.vendors.ascend.runtime import InstallRuntime
from tests.unit.builders import CONTAINERD, TOOLS, host, plan, raw_facts, working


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
        change = {"path": os.fspath(path), "text": text, "preview": text, "remove": remove, "handler": "ascend"}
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


class FakeNode:
    """Answers a step's calls, and keeps those that would change something."""

    def __init__(self, raw, answers):
        self.raw, self.answers, self.changes = raw, answers, []

    def exchange(self, call, seconds, job=""):
        name = call.func.__name__
        if name == "observe":
            return {"result": self.raw}
        self.changes.append((name, json.loads(json.dumps(call.keywords))))
        return self.answers.get(name, {"result": None})


def work_on(*changes, later=None, answers=None, **variables):
    """A host without Kubernetes. `later` is what has changed on it since its plan was made."""
    seen = host("a", *changes, npu_operator_delivery="none", **variables)
    fleet, waiter = plan([seen]), Waiter(print)
    node = FakeNode(raw_facts("a", seen.settings, *changes, later or {}), answers or {})
    return Work(seen, Progress("a", fleet.nodes["a"]), TOOLS, fleet.choices, Link(node, waiter), waiter, {})


def install_runtime(work):
    work.progress.plan.find(InstallRuntime).apply(work)
    return dict(work.link.transport.changes)


def test_the_runtime_is_installed_and_then_added_to_the_file_as_it_is_now():
    text = CONTAINERD + "# theirs\n"
    calls = install_runtime(work_on(later={"engines": {"containerd": {"text": text}}}, npu_accept_eula=True))
    assert list(calls) == ["install", "reconfigure"]
    assert calls["install"]["accept_eula"] is True
    assert calls["reconfigure"]["edit"]["replaces"] == edit.digest(text)
    assert "# theirs" in calls["reconfigure"]["edit"]["text"]


@pytest.mark.parametrize("unfinished", [False, True])
def test_an_engine_that_has_the_handler_by_now_is_restarted_only_to_finish_an_edit(unfinished):
    later = {"engines": working()["engines"], "engine_edit_unfinished": unfinished}
    assert ("reconfigure" in install_runtime(work_on(later=later))) is unfinished


@pytest.mark.parametrize(("failing", "evidence"), [("install", True), ("reconfigure", False)])
def test_only_the_installers_failure_speaks_against_the_release(failing, evidence):
    with pytest.raises(Failure) as failure:
        install_runtime(work_on(answers={failing: {"error": "it failed"}}))
    assert [problem.evidence for problem in failure.value.problems] == [evidence]


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [({"result": "no table"}, True), ({"error": "exit 1"}, True), ({"error": "no image", "code": NO_IMAGE}, False)],
)
def test_a_container_speaks_against_the_release_unless_its_image_is_missing(answer, evidence):
    work = work_on(working(), answers={"check": answer})
    with pytest.raises(Failure) as failure:
        work.seen.vendor.prove_in_container(work)
    assert [problem.evidence for problem in failure.value.problems] == [evidence]
