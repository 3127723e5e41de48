"""What our action plugins share: the run's store, the cluster, the node, and how failures are recorded."""

from __future__ import annotations

import json
import os
import re
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils.system import npu_facts
from . import inputs, observation
from .adapter.connection import Connection
from .cluster.client import Kube, KubeError
from .cluster.read import read_node
from .cluster.state import Node
from .errors import InputError, ProvisionError
from .host.link import Link
from .maintenance.leases import Lease
from .model import Failure, Json, Pending, Problem
from .observation import Observation
from .plan import tags
from .plan.choices import for_host
from .plan.context import Choices
from .releases import Catalog
from .run_store import FleetRun, NodeRun, RunStore
from .settings import Settings
from .waiting import Waiter

WAKE_SECONDS = 0.05
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def as_problems(error: ProvisionError) -> list[Problem]:
    if isinstance(error, Failure):
        return error.problems
    if isinstance(error, KubeError) and error.status == 403:
        return [Problem("rights", str(error), "that right", "grant it, or use a cluster administrator's credentials")]
    if isinstance(error, KubeError):
        fix = "check npu_kubeconfig or the K8S_AUTH_* variables; with no Kubernetes, set npu_operator_delivery=none"
        return [Problem("cluster-access", str(error), "a cluster that answers us", fix)]
    if isinstance(error, InputError):
        return [Problem("input", str(error).rstrip("."), "valid variables", "correct the inventory or the extra vars")]
    return [Problem("error", str(error).rstrip("."), "this to be put right", "do so, and run again")]


def show(text: str) -> None:
    # Text from a node must not drive the user's terminal.
    Display().display(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text))


def open_store() -> RunStore:
    return RunStore(Path(constants.DEFAULT_LOCAL_TMP, "npuops"))


def preload() -> None:
    """For the actions that change a cluster. Ansible imports those before it forks, so each task saves 0.5 s."""
    fleet = open_store().get("fleet")
    if fleet and fleet.choices and fleet.choices.settings.has_cluster:
        with suppress(ImportError):
            import_module("ansible_collections.kubernetes.core.plugins.module_utils.k8s.client")


class ProvisionAction(ActionBase):
    ARGUMENTS: ClassVar[Json] = {}
    # Whose failure it is when the action fails.
    FOR_FLEET = False

    def act(self, **arguments: Any) -> Json:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        self.playbook_pid = os.getppid()
        self.host = str(self.variables["inventory_hostname"])
        self.store = open_store()
        # The Kubernetes client writes keys to temporary files, and a forked worker never runs its clean-up.
        tempfile.tempdir = str(self.store.folder)
        __, arguments = self.validate_argument_spec(self.ARGUMENTS)
        try:
            result = {"changed": False, **self.act(**arguments)}
            found = "connection" in vars(self) and not self._task.delegate_to and self.connection.discovered
            return result | ({"ansible_facts": found} if found else {})
        except ProvisionError as error:
            self.record(as_problems(error), self.FOR_FLEET, isinstance(error, Pending))
            return {"failed": True, "msg": "\n".join(map(str, as_problems(error)))}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def read_settings(self, only: str = "") -> Settings:
        """`only` is for an action that must work although other variables are wrong: those of one role, or one name."""
        self._look_past_empty_answers()
        names = [name for name in self.variables if name.lower().startswith("npu_") and not self._is_result(name)]
        if only:
            names = [
                name for name in names if name.startswith(only) or inputs.specs().get(name, {}).get("role") == only
            ]
            names = [name for name in names if name in inputs.specs()]
        for name in inputs.misspellings(names)[1]:
            Display().warning(f"{name} is not a variable of npuops.provision, and is ignored")
        return inputs.parse(
            {
                name: self._value(name) if name in inputs.specs() and name not in inputs.SECRETS else None
                for name in names
            }
        )

    def _look_past_empty_answers(self) -> None:
        """A survey's unanswered question is an empty extra var, which would hide the inventory's value."""
        manager = self._task.get_variable_manager()
        empty = [name for name, value in manager.extra_vars.items() if name.startswith("npu_") and value == ""]
        if empty:
            # Each task has a process of its own, so no other sees this.
            for name in empty:
                del manager.extra_vars[name]
            hidden = manager.get_vars(self._task.get_play(), manager._inventory.get_host(self.host), self._task)
            self.variables = {**self.variables, **{name: hidden[name] for name in empty if name in hidden}}

    def left_out_by_tags(self, entry: str) -> frozenset[str]:
        """In a user's own play, tags are the user's and Ansible has already applied them."""
        if not self.variables.get("__npu_plan_in_playbook"):
            return frozenset()
        return tags.left_out(
            entry, self.variables["ansible_run_tags"], self.variables["ansible_skip_tags"], self._task.tags
        )

    @property
    def in_lockstep(self) -> bool:
        """Whether every host of the batch ends a task before any starts the next."""
        return not self._task.get_play().strategy.endswith(("free", "host_pinned"))

    def hosts_matching(self, pattern: str) -> list[str]:
        """In the whole inventory, whatever --limit says."""
        inventory = self._task.get_variable_manager()._inventory
        return [host.name for host in inventory.get_hosts(pattern, ignore_limits=True, ignore_restrictions=True)]

    def _is_result(self, name: str) -> bool:
        value = self.variables[name]
        return isinstance(value, Mapping) and "changed" in value

    def _value(self, name: str) -> Any:
        try:
            # JSON sheds Ansible's own string and container types.
            return json.loads(json.dumps(self._templar.template(self.variables[name]), default=str))
        except AnsibleError as error:
            raise InputError(f"{name}: {error}") from error

    def record(self, problems: list[Problem], for_fleet: bool, pending: bool = False) -> None:
        key = "fleet" if for_fleet else f"run {self.host}"
        record = self.store.get(key)
        if record:
            record.problems += problems
            record.pending = pending
            self.store.put(key, record)

    def count_failure(self) -> None:
        with self.store.locked("failed"):
            self.store.put("failed", sorted({*self.store.get("failed", []), self.host}))

    def _required(self, key: str) -> Any:
        value = self.store.get(key)
        if value is None:
            raise ProvisionError("There is no plan yet. Run the npu_plan role before this task.")
        return value

    @cached_property
    def fleet(self) -> FleetRun:
        fleet: FleetRun = self._required("fleet")
        return fleet

    @cached_property
    def choices(self) -> Choices:
        if not self.fleet.choices:
            raise ProvisionError("No host could be observed, so there is no plan.")
        return self.fleet.choices

    @cached_property
    def progress(self) -> NodeRun:
        progress: NodeRun = self._required(f"run {self.host}")
        return progress

    def save_progress(self) -> None:
        self.store.put(f"run {self.host}", self.progress)

    @cached_property
    def seen(self) -> Observation:
        seen: Observation = self._required(f"seen {self.host}")
        return seen

    @cached_property
    def kube(self) -> Kube:
        return Kube(self.choices.settings.kubeconfig, self.choices.settings.kube_context)

    def node(self) -> Node | None:
        return read_node(self.kube, self.progress.node) if self.progress.node else None

    @cached_property
    def waiter(self) -> Waiter:
        return Waiter(lambda text: show(f"{'cluster' if self.FOR_FLEET else self.host}: {text}"), sleep=self._sleep)

    def _sleep(self, seconds: float) -> None:
        """A slot that this run frees ends the pause, so that the next node starts at once."""
        deadline, freed = time.monotonic() + seconds, self.store.get("freed")
        while time.monotonic() < deadline and self.store.get("freed") == freed:
            time.sleep(WAKE_SECONDS)
        # A worker outlives a killed ansible-playbook, and must not go on to claim or drain a node by itself.
        if os.getppid() != self.playbook_pid:
            os._exit(1)

    def take_lease(self, name: str, timeout: int) -> None:
        """Keep other runs out until give_back_lease, which a later task may call, or until this run dies."""
        lease, settings = Lease(self.kube, name), self.choices.settings
        self.waiter.until(f"another run to give up {name}", lease.take, timeout, error=Pending)
        self.store.put(f"lease {name}", lease.uid)
        lease.keep_alive(
            lambda: Kube(settings.kubeconfig, settings.kube_context),
            self.playbook_pid,
            lambda: self.store.get(f"lease {name}", lease.uid) == lease.uid,
        )

    def holds_lease(self, name: str) -> bool:
        return bool(self.store.get(f"lease {name}"))

    def give_back_lease(self, name: str) -> None:
        if uid := self.store.get(f"lease {name}"):
            self.store.put(f"lease {name}", "")
            Lease(self.kube, name, uid).give_back()

    @cached_property
    def connection(self) -> Connection:
        return Connection(self, self.variables)

    @cached_property
    def link(self) -> Link:
        return Link(self.connection, self.waiter)

    @property
    def own_choices(self) -> Choices:
        return for_host(self.choices, self.seen)

    def kubelet_problems(self) -> list[Problem]:
        node = read_node(self.kube, self.progress.node)
        if node.ready and node.info.get("bootID") == self.seen.facts["identity"]["boot_id"]:
            return []
        return [
            Problem("kubelet", "the Node is not Ready in this boot", "it Ready", "check the kubelet and its engine")
        ]

    def facts(self, settings: Settings, roce: bool = False) -> Json:
        return self.link.call(partial(npu_facts.observe, **observation.facts_request(settings, roce)), code="facts")

    def observe(self, settings: Settings, catalog: Catalog, facts: Json) -> Observation:
        controller = BOOT_ID.read_text().strip() if BOOT_ID.exists() else "none"
        self.seen = observation.interpret(self.host, settings, catalog, facts, controller)
        self.store.put(f"seen {self.host}", self.seen)
        return self.seen

    def observe_again(self, facts: Json | None = None) -> Observation:
        """`facts` are those that a module has just brought along."""
        before = self.seen
        seen = self.observe(before.settings, before.catalog, facts or self.facts(before.settings))
        now, planned = (item.hardware.chip_count if item.hardware else 0 for item in (seen, before))
        if now < planned:
            self.store.put(f"seen {self.host}", before)
            fix = "power-cycle the server, then reseat or replace the card"
            raise Failure(Problem("chip-count", f"{now} chips on the PCI bus", f"the {planned} that were there", fix))
        return seen
