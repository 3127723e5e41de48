"""Pods: deletion, eviction, budgets, scheduling and logs."""

from tests.simulator.manifests import budget, path_of, pod, pod_spec, workload
from tests.simulator.objects import is_ready, is_terminating

from .objects import OTHER_UID, names

# The simulator's runner gives these containers the same behaviour.
NEVER_READY = {"readinessProbe": {"exec": {"command": ["false"]}}}
FAILS_WITH_LOG = {"command": ["sh", "-c", "echo first; echo last; exit 3"]}


def pods_path(client):
    return f"/api/v1/namespaces/{client.namespace}/pods"


def wait_for_pods(client, running, ready):
    def settled(answer):
        pods = [item for item in answer["items"] if item["status"]["phase"] == "Running"]
        return (len(pods), sum(map(is_ready, pods))) == (running, ready)

    return client.wait_for(pods_path(client), settled)["items"]


def add_pod(client, name, **spec):
    return client.create(pod(name, client.namespace, {"app": "web"}, **spec))


def add_budget(client, name="web", app="web", **spec):
    path = path_of(client.create(budget(name, client.namespace, app, **spec)))
    return client.wait_for(path, lambda item: "conditions" in item["status"])


def counts(item):
    return [item["status"][name] for name in ("expectedPods", "desiredHealthy", "currentHealthy", "disruptionsAllowed")]


def evict(client, name, **options):
    body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}, "deleteOptions": options}
    return client.request("POST", f"{pods_path(client)}/{name}/eviction", body=body)


class TestPods:
    def test_deletion_is_graceful(self, client):
        # The container is process 1 and has no handler, so it ignores SIGTERM.
        path = path_of(add_pod(client, "a"))
        (running,) = wait_for_pods(client, running=1, ready=1)
        assert running["status"]["containerStatuses"][0]["containerID"].startswith("containerd://")
        selector = f"spec.nodeName={client.node},status.phase!=Succeeded"
        assert names(client.get(pods_path(client), fieldSelector=selector)) == ["a"]
        assert names(client.get(pods_path(client), fieldSelector="status.phase!=Running")) == []
        assert client.code("PATCH", path, body={"spec": {"nodeName": "other"}}) == 422
        options = [{}, {"gracePeriodSeconds": 60}, {"gracePeriodSeconds": 1}]
        answers = [client.request("DELETE", path, body=body)[1] for body in options]
        assert [answer["metadata"]["deletionGracePeriodSeconds"] for answer in answers] == [30, 30, 1]
        assert is_terminating(client.get(path))
        client.wait_for(path, lambda answer: answer.get("code") == 404)

    def test_a_pod_without_its_device_stays_pending_and_goes_at_once(self, client):
        item = add_pod(client, "a", limits={"huawei.com/Ascend910": 1})
        assert item["spec"]["containers"][0]["resources"]["requests"] == {"huawei.com/Ascend910": "1"}
        assert [entry["tolerationSeconds"] for entry in item["spec"]["tolerations"]] == [300, 300]
        (condition,) = client.wait_for(path_of(item), lambda item: "conditions" in item["status"])["status"][
            "conditions"
        ]
        assert condition["reason"] == "Unschedulable"
        assert "Insufficient huawei.com/Ascend910" in condition["message"]
        assert client.code("GET", f"{path_of(item)}/log") == 204
        add_budget(client, minAvailable=1)
        assert evict(client, "a")[0] == 201
        assert evict(client, "a")[0] == 404

    def test_the_kubelet_ignores_a_resource_that_it_has_never_offered(self, client):
        item = add_pod(client, "a", limits={"huawei.com/Ascend910": 1}, nodeName=client.node)
        started = client.wait_for(path_of(item), lambda item: item["status"]["phase"] != "Pending")
        assert started["status"]["phase"] == "Running"

    def test_a_failed_pod_keeps_its_log_and_fails_its_job(self, client):
        job = workload("Job", "once", client.namespace, pod_spec(container=FAILS_WITH_LOG), backoffLimit=0)
        job = client.wait_for(
            path_of(client.create(job)), lambda job: job["status"].get("failed") == 1 and "conditions" in job["status"]
        )
        assert job["status"]["conditions"][-1]["reason"] == "BackoffLimitExceeded"
        (item,) = client.get(pods_path(client))["items"]
        assert item["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 3
        path = f"{pods_path(client)}/{item['metadata']['name']}"
        assert client.get(f"{path}/log") == "first\nlast\n"
        assert client.get(f"{path}/log", tailLines=1) == "last\n"
        assert client.code("DELETE", path) == 200
        client.wait_for(path, lambda answer: answer.get("code") == 404)


class TestEviction:
    def test_a_budget_allows_the_next_eviction_when_the_replacement_is_ready(self, client):
        client.create(workload("Deployment", "web", client.namespace, replicas=2))
        first, second = (item["metadata"]["name"] for item in wait_for_pods(client, running=2, ready=2))
        item = add_budget(client, maxUnavailable="50%")
        assert counts(item) == [2, 1, 2, 1]
        assert evict(client, first, dryRun=["All"])[0] == 201
        assert evict(client, first)[0] == 201
        status, answer = evict(client, second)
        assert (status, answer["details"]["causes"][0]["reason"]) == (429, "DisruptionBudget")
        evicted = client.get(f"{pods_path(client)}/{first}")
        assert is_terminating(evicted)
        assert "DisruptionTarget" in [condition["type"] for condition in evicted["status"]["conditions"]]
        assert evict(client, first)[0] == 201
        client.wait_for(path_of(item), lambda item: item["status"]["disruptionsAllowed"] == 1)
        assert evict(client, second)[0] == 201

    def test_preconditions_and_two_budgets(self, client):
        add_pod(client, "a")
        wait_for_pods(client, running=1, ready=1)
        assert evict(client, "a", preconditions={"uid": OTHER_UID})[0] == 409
        item = add_budget(client, minAvailable=0)
        assert evict(client, "a", preconditions={"uid": OTHER_UID})[0] == 409
        assert client.get(path_of(item))["status"]["disruptedPods"].keys() == {"a"}
        add_budget(client, "second", minAvailable=0)
        assert evict(client, "a")[0] == 500
        assert not is_terminating(client.get(f"{pods_path(client)}/a"))

    def test_an_unready_pod_goes_only_while_the_budget_is_met(self, client):
        add_pod(client, "ready")
        add_pod(client, "unready", container=NEVER_READY)
        wait_for_pods(client, running=2, ready=1)
        path = path_of(add_budget(client, minAvailable=2))

        def codes_under(**spec):
            generation = client.patch(path, {"spec": spec})["metadata"]["generation"]
            client.wait_for(path, lambda item: item["status"]["observedGeneration"] == generation)
            return [evict(client, name, dryRun=["All"])[0] for name in ("ready", "unready")]

        assert codes_under(minAvailable=2) == [429, 429]
        assert codes_under(minAvailable=1) == [429, 201]
        assert codes_under(minAvailable=2, unhealthyPodEvictionPolicy="AlwaysAllow") == [429, 201]

    def test_pods_without_a_scale(self, client):
        client.create(workload("DaemonSet", "storage", client.namespace))
        add_pod(client, "bare")
        _, daemon = wait_for_pods(client, running=2, ready=2)
        assert "node.kubernetes.io/unschedulable" in [entry["key"] for entry in daemon["spec"]["tolerations"]]
        assert counts(add_budget(client, maxUnavailable=1)) == [0, 0, 1, 0]
        relative = add_budget(client, "relative", "storage", maxUnavailable=1)
        assert counts(relative) == [0, 0, 0, 0]
        assert relative["status"]["conditions"][0]["reason"] == "SyncFailed"
        assert evict(client, daemon["metadata"]["name"])[0] == 429
        assert client.code("DELETE", path_of(relative)) == 200
        assert counts(add_budget(client, "absolute", "storage", minAvailable=0)) == [1, 0, 1, 1]
        assert evict(client, daemon["metadata"]["name"])[0] == 201
