"""What docs/architecture.md says of the code's shape, where import-linter cannot hold it."""

import re
from pathlib import Path

import pytest
from mypy import api as mypy

from plugins.plugin_utils.adapter.extensions import EXTENSIONS
from plugins.plugin_utils.apply.maintenance import TRANSITIONS
from plugins.plugin_utils.core.steps import Step, Traits
from plugins.plugin_utils.kube.records import State

ROOT = Path(__file__).parents[2]
VENDOR_NAMES = re.compile(r"\bascend\b|ascend_|cambricon|\bmlu|huawei\.com|npu-smi|cnmon", re.IGNORECASE)
SHARED_FOLDERS = [
    *(f"plugins/plugin_utils/{name}" for name in ("core", "config", "kube", "releases", "engines", "host", "steps")),
    *(f"plugins/plugin_utils/{name}" for name in ("planner", "apply", "adapter")),
    *(f"plugins/module_utils/{name}" for name in ("base", "system", "engines")),
    "roles/npu_flow",
]
MISSPELT = """
from plugins.plugin_utils.host.node_plan import Target
from plugins.plugin_utils.steps.driver import InstallDriver

def planted(target: Target, step: InstallDriver) -> None:
    target.seen.facts.driver.reboot_requestd
    target.seen.facts.kernel.runing
    target.seen.facts.pci[0]["vendr"]
    target.seen.settings.drain_timout
    target.cluster.pods["node"][0].labls
    target.node and target.node.claim and target.node.claim.in_budgte
    step.traits.needs_rebot
"""


def subclasses(kind):
    return [kind, *(item for child in kind.__subclasses__() for item in subclasses(child))]


@pytest.mark.parametrize("folder", SHARED_FOLDERS)
def test_no_shared_file_names_a_vendor(folder):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".yml")]
    assert files
    assert [path.name for path in files if VENDOR_NAMES.search(path.read_text())] == []


def test_no_file_lies_outside_the_layers():
    assert not [*(ROOT / "plugins/plugin_utils").glob("*.py"), *(ROOT / "plugins/module_utils").glob("*.py")]


def test_every_step_declares_its_traits_and_has_its_task_file():
    assert EXTENSIONS
    steps = [step for step in subclasses(Step) if hasattr(step, "name")]
    assert len(steps) > 20
    for step in steps:
        assert isinstance(step.traits, Traits)
        assert (ROOT / "roles/npu_flow/tasks/steps" / getattr(step, "task_file", "")).exists()


def test_a_misspelt_field_fails_mypy(monkeypatch):
    monkeypatch.chdir(ROOT)
    report, _, _ = mypy.run(["--config-file=", "--explicit-package-bases", "--follow-imports=silent", "-c", MISSPELT])
    assert sorted(set(re.findall(r"<string>:(\d+): error", report)), key=int) == [str(line) for line in range(6, 13)]


def test_the_diagram_has_the_state_machines_transitions():
    names = {None: "InService", **{state: state.name.title().replace("_", "") for state in State}}
    drawn = set(re.findall(r"^ +(\w+) --> (\w+)", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE))
    assert drawn == {(names[state], names[following]) for state in TRANSITIONS for following in TRANSITIONS[state]}
