"""Our pods against an API server that refuses them, and against a kubelet that cannot run them."""

import itertools
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import pytest

from plugins.plugin_utils.core.errors import Failure
from plugins.plugin_utils.core.findings import Problem
from plugins.plugin_utils.core.waiting import Waiter
from plugins.plugin_utils.kube import dry_run
from plugins.plugin_utils.kube.client import Kube, KubeError
from plugins.plugin_utils.kube.records import Standing
from plugins.plugin_utils.steps import images, own_pod, trial, validation_pod, verify
from tests.unit.builders import cluster, host, node, settings_of, working, workload

QUOTA = "pods is forbidden: exceeded quota: tenant, requested: requests.huawei.com/Ascend910=8"
SECURITY = 'pods is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true'
RIGHTS = 'pods is forbidden: User "site" cannot create resource "pods" in API group ""'
SETTINGS = settings_of()
FORMS = validation_pod.forms(validation_pod.for_node(SETTINGS, "tool", "a", {"card": 1}), 1000)


def is_root(pod):
    return "securityContext" not in pod["spec"]


def ended(code=0, **more):
    return {"terminated": {"exitCode": code, "containerID": "containerd://1", **more}}


@dataclass
class Server:
    """`refuse` gives a pod's 403, `state` that of each of its containers, and `log` its output."""

    refuse: object = lambda pod: ""
    state: object = lambda pod, container: ended()
    log: object = lambda pod: "good"
    namespaces: set = field(default_factory=lambda: {"default", "kube-system", "kube-public"})
    ran: list = field(default_factory=list)
    pods: dict = field(default_factory=dict)

    @property
    def kube(self):
        return Kube(self.send)

    def send(self, method, path, query, body):
        if method == "POST" and path == "/api/v1/namespaces":
            self.namespaces |= set() if "dryRun" in query else {body["metadata"]["name"]}
        elif method == "POST":
            return self._create(path, query, body)
        elif method == "DELETE":
            self.pods.pop(path, None)
        elif path.endswith("/log"):
            return 200, self.log(self.pods[path.removesuffix("/log")])
        return 200, self.pods.get(path, {})

    def _create(self, path, query, pod):
        if pod["metadata"]["namespace"] not in self.namespaces:
            return 404, {"message": "namespaces not found"}
        if message := self.refuse(pod):
            return 403, {"message": message}
        if "dryRun" not in query:
            states = [{"name": item["name"], "state": self.state(pod, item)} for item in pod["spec"]["containers"]]
            self.pods[f"{path}/{pod['metadata']['name']}"] = pod | {"status": {"containerStatuses": states}}
            self.ran.append(pod)
        return 201, pod


def waiter():
    return Waiter(print, clock=itertools.count().__next__, sleep=lambda seconds: None)


def run(server):
    def judge(output):
        return [] if output == "good" else [Problem("validation", output, "good", "mend it")]

    trial.run(server.kube, SETTINGS, waiter(), "the pod", FORMS, judge)


def failure_of(action, *arguments):
    with pytest.raises(Failure) as raised:
        action(*arguments)
    return raised.value.problems[0]


def in_default(message):
    return lambda pod: message if pod["metadata"]["namespace"] == "default" else ""


@pytest.mark.parametrize("message", [QUOTA, "failed quota: tenant: must specify limits.ephemeral-storage"])
def test_a_quota_moves_the_pod_to_our_own_namespace(message):
    server = Server(in_default(message))
    assert own_pod.rehearse(server.kube, FORMS) == []
    assert (server.ran, own_pod.SPARE in server.namespaces) == ([], False)
    run(server)
    assert ([pod["metadata"]["namespace"] for pod in server.ran], server.pods) == ([own_pod.SPARE], {})


@pytest.mark.parametrize(("message", "code"), [("denied by policy", "admission"), (RIGHTS, "rights")])
def test_a_policy_is_not_evaded_and_is_no_evidence(message, code):
    server = Server(in_default(message))
    (rehearsed,) = own_pod.rehearse(server.kube, FORMS)
    assert (rehearsed.code, rehearsed.evidence, server.ran) == (code, False, [])
    assert rehearsed.found == f"the API server refuses the validation pod in the namespace default: {message}"
    assert failure_of(run, server) == rehearsed


def test_a_namespace_that_does_not_exist_is_refused():
    assert [problem.code for problem in own_pod.rehearse(Server(namespaces=set()).kube, FORMS)] == ["admission"]


def test_a_runtime_class_that_is_still_to_come_hides_no_refusal():
    def refuse(pod):
        return 'pod rejected: RuntimeClass "ascend" not found' if "runtimeClassName" in pod["spec"] else "denied"

    forms = [pod | {"spec": pod["spec"] | {"runtimeClassName": "ascend"}} for pod in FORMS]
    assert own_pod.rehearse(Server(refuse).kube, forms)[0].found.endswith("denied")


def test_a_fault_of_the_api_server_is_no_refusal():
    with pytest.raises(KubeError):
        own_pod.rehearse(Kube(lambda *request: (500, "leader changed"), pauses=()), FORMS)


def test_root_is_tried_only_where_the_cards_need_it():
    server = Server()
    run(server)
    assert [pod["spec"]["securityContext"]["supplementalGroups"] for pod in server.ran] == [[1000]]
    server = Server(log=lambda pod: "good" if is_root(pod) else "-8005")
    run(server)
    assert list(map(is_root, server.ran)) == [False, True]


def test_a_pods_own_failure_outranks_the_refusal_of_root():
    problem = failure_of(run, Server(lambda pod: SECURITY if is_root(pod) else "", log=lambda pod: "-8005"))
    assert (problem.found.endswith("-8005"), problem.evidence) == (True, True)


@pytest.mark.parametrize("said", ['exec: "/bin/sh": stat /bin/sh: no such file', "exec /bin/sh: exec format error"])
def test_an_image_that_cannot_run_is_no_evidence(said):
    problem = failure_of(run, Server(state=lambda pod, item: ended(128, message=said), log=lambda pod: ""))
    assert (problem.evidence, "npu_validation_image" in problem.fix) == (False, True)


def work_on(server, before=None, now=None):
    seen, link = host("a", working()), SimpleNamespace(share_pull_secrets=lambda choices: False)
    return SimpleNamespace(
        seen=seen,
        kube=server.kube,
        waiter=waiter(),
        planned_node=node("a"),
        node=lambda: node("a", allocatable={seen.cards.resource: now}),
        pods=lambda component: [SimpleNamespace(container_ids={"1"}, describe=str)],
        cluster=link,
        choices=None,
        run=SimpleNamespace(verify_only=False),
        progress=SimpleNamespace(plan=SimpleNamespace(before=before)),
    )


@pytest.mark.parametrize(("before", "now", "evidence"), [(2, "1", True), (1, "1", False), (0, "0", False)])
def test_only_an_offer_that_has_fallen_is_evidence(before, now, evidence):
    work = work_on(Server(), Standing({"huawei.com/Ascend910": before}), now)
    assert [problem.evidence for problem in verify._allocatable_problems(work)] == [evidence]


@pytest.mark.parametrize("failed_before", [True, False])
def test_a_pod_that_failed_before_the_change_is_no_evidence(failed_before, monkeypatch):
    monkeypatch.setattr(verify, "run_pods", lambda work: run(Server(log=lambda pod: "bad")))
    work = work_on(Server(), Standing(pod_fails=failed_before))
    assert failure_of(verify._run_pods_after_change, work).evidence is not failed_before


def cannot_pull(message, namespace=None):
    def state(pod, container):
        is_stuck = container["image"] == "private/plugin:1" and namespace in (None, pod["metadata"]["namespace"])
        return {"waiting": {"reason": "ErrImagePull", "message": message}} if is_stuck else ended()

    return state


PLUGIN = workload("ascend-device-plugin", service_account="plugin")
WANTED = [(PLUGIN, [images.Image("private/plugin:1", "IfNotPresent")])]


def test_an_image_that_needs_a_login_is_pulled_with_that_of_its_workload():
    server = Server(state=cannot_pull("401 Unauthorized", "default"))
    images.pull(work_on(server), WANTED)
    assert [(pod["metadata"]["namespace"], pod["spec"].get("serviceAccountName")) for pod in server.ran] == [
        ("default", None),
        ("kube-system", "plugin"),
    ]
    assert server.pods == {}


@pytest.mark.parametrize("message", ["401 Unauthorized", "not found", "dial tcp: no route to host"])
def test_an_image_that_cannot_be_pulled_is_named(message):
    problem = failure_of(images.pull, work_on(Server(state=cannot_pull(message))), WANTED)
    assert (problem.code, "private/plugin:1" in problem.found, message in problem.found) == ("image", True, True)


@pytest.mark.parametrize(
    ("namespace", "ready", "message", "codes"),
    [
        ("kube-system", 1, SECURITY, ["admission"]),
        ("not-made-yet", 0, SECURITY, ["admission"]),
        ("not-made-yet", 0, "denied in kube-public", None),
        ("kube-system", 1, QUOTA, []),
        ("kube-system", 0, QUOTA, ["admission"]),
        ("kube-system", 1, RIGHTS, None),
    ],
)
def test_the_pods_of_a_workload_are_tried_too(namespace, ready, message, codes):
    state = cluster(namespaces=dict.fromkeys(["kube-system"], cluster().namespaces["default"]))
    item = replace(PLUGIN, namespace=namespace, ready=ready)
    problems = dry_run.try_pods_of(Server(lambda pod: message).kube, item, state)
    assert (problems and [problem.code for problem in problems]) == codes
