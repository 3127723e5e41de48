"""Launches a job template as AWX does: a private folder, a clean copy of the project, and only K8S_AUTH_*."""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests import project
from tests.playbooks import TIMEOUTS, without_ansible_settings


@dataclass
class Job:
    process: subprocess.Popen
    folder: Path
    token: str

    def finish(self, ok=True):
        """Its artifacts. No token may be in its output or its events."""
        output, _ = self.process.communicate(timeout=600)
        assert (self.process.returncode == 0) is ok, output[-6000:]
        events = [path.read_text() for path in self.folder.glob("artifacts/*/job_events/*.json")]
        assert not any(self.token in text for text in [output, *events])
        (stats,) = (event for event in map(json.loads, events) if event["event"] == "playbook_on_stats")
        self.changed = sum(stats["event_data"]["changed"].values())
        return stats["event_data"]["artifact_data"]


def launch(play, template, account, answers, hosts=None, variables=None, verbosity=0):
    """`hosts` are those of a slice, which sees no other."""
    questions = {item["variable"]: item for item in template["survey_spec"]["spec"]}
    assert all(text in questions[name].get("choices", [text]) for name, text in answers.items())
    folder = Path(tempfile.mkdtemp(dir=play.folder))
    project.copy_to(folder / "project")
    shutil.copytree(play.lab.inventory, folder / "inventory")
    inventory = yaml.safe_load((folder / "inventory/hosts.yml").read_text())
    inventory["all"]["hosts"] = {
        name: item for name, item in inventory["all"]["hosts"].items() if name in (hosts or [name])
    }
    inventory["all"]["vars"] |= TIMEOUTS | (variables or {})
    (folder / "inventory/hosts.yml").write_text(yaml.safe_dump(inventory))
    (folder / "env").mkdir()
    (folder / "env/extravars").write_text(json.dumps(dict.fromkeys(questions, "") | answers))
    (folder / "env/cmdline").write_text("--check" * (template["job_type"] == "check") + " -v" * verbosity)
    credential = play.credential(account)
    environment = without_ansible_settings() | credential | {"ANSIBLE_INVENTORY": None, "HOME": folder}
    process = play.lab.popen(["ansible-runner", "run", folder, "--playbook", template["playbook"]], environment)
    return Job(process, folder, credential["K8S_AUTH_API_KEY"])
