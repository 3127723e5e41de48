import json
import time
from dataclasses import asdict

import pytest

from plugins.module_utils.ascend.container_check import NO_IMAGE
from plugins.module_utils.base import records
from plugins.module_utils.base.errors import NodeError
from plugins.module_utils.base.programs import Output
from plugins.module_utils.engines import edit
from plugins.plugin_utils.core.errors import Failure
from plugins.plugin_utils.core.waiting import Waiter
from plugins.plugin_utils.host.link import Link
from plugins.plugin_utils.host.node_plan import Progress
from plugins.plugin_utils.host.work import Work
from plugins.plugin_utils.planner import preflight
from plugins.plugin_utils.vendors.ascend.facts import HANDLER
from plugins.plugin_utils.vendors.ascend.runtime import InstallRuntime
from tests.unit.builders import CONTAINERD, TOOLS, codes, configured_containerd, host, plan, raw_facts, working


class FakeDocker:
    """It keeps each text that it was told to load."""

    kind = service = "docker"
    keeps_old_runtime, remembers_default = False, True

    def __init__(self, path):
        self.path, self.loaded, self.refuses, self.container = path, [], "", Output(0, "")

    def refusal(self, text, handler):
        return self.refuses

    def load(self, timeout):
        self.loaded.append(self.path.read_text())
        return Output(0, "")

    def trouble(self, present, absent):
        return ""

    def start_empty_container(self, handler, timeout):
        return self.container


@pytest.fixture
def docker(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "STATE_DIR", tmp_path)
    stamps = iter(range(9))
    monkeypatch.setattr(time, "strftime", lambda _: str(next(stamps)))
    (tmp_path / "daemon.json").write_text("original")
    return FakeDocker(tmp_path / "daemon.json")


@pytest.fixture
def change(docker):
    def apply(text, remove=False):
        texts = {"text": text, "preview": text, "undone": "undone", "replaces": edit.digest(docker.path.read_text())}
        edit._reconfigure(docker, {"path": docker.path, "remove": remove, "handler": asdict(HANDLER), **texts}, 1)
        return docker.path

    return apply


def test_a_refused_edit_is_not_written(docker, change):
    docker.refuses = "it is wrong"
    with pytest.raises(NodeError, match="Nothing was written, as it is wrong"):
        change("original ascend")
    assert (docker.loaded, list(docker.path.parent.iterdir())) == ([], [docker.path])


def test_if_no_container_starts_docker_forgets_the_default_and_gets_its_file_back(docker, change):
    docker.container = Output(125, "owner not right")
    with pytest.raises(NodeError, match=r"no container starts: owner not right\n.* is restored, and it runs again"):
        change("original ascend")
    assert docker.loaded == ["original ascend", "undone", "original"]
    assert records.load_state("owned") == records.load_state("engine") == {}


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


@pytest.mark.parametrize(("version", "takes"), [("5.0.rc3.1", False), ("6.0.rc2", False), ("6.0.0", True)])
def test_an_old_installer_is_not_given_flags_that_it_lacks(version, takes):
    assert install_runtime(work_on(npu_runtime_version=version))["install"]["takes_config_path"] is takes


@pytest.mark.parametrize(("refusal", "expected"), [("", []), ("containerd rejects it", ["engine-config"])])
def test_preflights_one_call_also_asks_the_engines_parser(refusal, expected):
    work = work_on(answers={"rehearse": {"result": {"os_packages": {}, "sources": {}, "engine": refusal}}})
    seen = preflight.ask_node(work.seen, work.progress.plan, work.link, keep=False)
    ((_, asked),) = work.link.transport.changes
    assert edit.spliced(CONTAINERD, asked["engine"]["splices"]) == configured_containerd()
    again = plan([seen]).nodes["a"]
    assert codes(again) == expected
    assert not preflight.open_questions(seen, again).engine


def test_a_finished_node_is_asked_nothing_and_its_file_may_be_generated():
    work = work_on(working(), {"engines": {"containerd": {"obstacle": "it is generated"}}})
    assert not preflight.open_questions(work.seen, work.progress.plan)
    assert not work.progress.plan.problems


def test_all_of_an_engines_blockers_come_at_once():
    runc = {"path": "/opt/bin/runc", "search_path": "/opt/bin", "untrusted": {"/opt/bin": "it belongs to UID 1000"}}
    problems = work_on({"engines": {"containerd": {"obstacle": "generated", "runc": runc}}}).progress.plan.problems
    assert [problem.code for problem in problems] == ["runc", "engine"]
    assert "chown root /opt/bin;" in problems[0].fix


def test_a_runc_that_is_not_on_the_engines_path_is_a_blocker():
    runc = {"path": "", "search_path": "/usr/bin", "untrusted": {}}
    assert codes(work_on({"engines": {"containerd": {"runc": runc}}}).progress.plan) == ["runc"]
