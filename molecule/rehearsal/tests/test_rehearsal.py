import contextlib
import json
from datetime import datetime
from functools import partial

import pytest

from tests import evidence, workloads
from tests.fleet import NEW, OLD, Counts, assert_runs
from tests.lab.api import Lab
from tests.playbooks import Player

RBAC = ("charts", "monitoring")
TAINT = "dedicated=npu:NoSchedule"
LEVEL = "pod-security.kubernetes.io/enforce"


@pytest.fixture(scope="module")
def node(lab):
    lab.node("a910").set_faults(firmware_live=True)
    return lab.node("a910")


@pytest.fixture(scope="module")
def run(play):
    return partial(play, npu_operator_delivery="helm", npu_driver_owner="host")


@contextlib.contextmanager
def denied(lab, resources, condition, probe):
    """An admission policy, which is in force once kubectl's `probe` is refused."""
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": resources}
    validation = {"expression": f"!({condition})", "message": "the site forbids it"}
    specs = {
        "ValidatingAdmissionPolicy": {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]},
        "ValidatingAdmissionPolicyBinding": {"policyName": "site", "validationActions": ["Deny"]},
    }
    common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "site"}}

    def is_refused():
        done = lab.run(["kubectl", *probe.split(), "--dry-run=server"])
        return validation["message"] in done.stdout + done.stderr

    for kind, spec in specs.items():
        lab.kubectl("create", "-f", "-", stdin=common | {"kind": kind, "spec": spec})
    evidence.eventually(is_refused)
    yield
    lab.kubectl("delete", ",".join(specs), "site")
    evidence.eventually(lambda: not is_refused())


class TestNewNode:
    def test_check_mode_names_all_that_would_be_refused_and_the_unconfirmed_images(self, lab, node, run):
        lab.kubectl("taint", "node", node.kube_name, TAINT)
        lab.kubectl("label", "namespace", "kube-system", f"{LEVEL}=baseline")
        with denied(lab, ["namespaces"], "true", "create namespace probe"), evidence.nothing_changes(lab):
            result = run("site.yml", "--check", ok=False)
        lab.kubectl("taint", "node", node.kube_name, f"{TAINT}-")
        lab.kubectl("label", "namespace", "kube-system", f"{LEVEL}-")
        refused = " ".join(problem["found"] for problem in result.summary["problems"])
        assert "Namespace/npu-operator" in refused
        assert "the site forbids it" in refused
        # The others get the toleration through the chart's values.
        assert f"npu-feature-discovery does not tolerate the taint {TAINT}" in result.problem("taint", "a910")
        assert "kube-system/ascend-device-plugin" in result.problem("admission", "a910")
        assert "violates PodSecurity" in result.problem("admission", "a910")
        (note,) = (note for note in result.summary["nodes"]["a910"]["notes"] if "not confirmed" in note)
        assert "ascend-k8sdeviceplugin" in note

    def test_an_image_that_cannot_be_pulled_is_found_before_the_cordon(self, lab, node, run):
        values = {"images": {"devicePlugin": {"tag": "v0-misspelt"}}}
        result = run("site.yml", ok=False, npu_helm_values=values)
        assert "ascend-k8sdeviceplugin:v0-misspelt" in result.problem("image", "a910")
        assert (node.calls("driver"), evidence.reboots(node)) == ([], 0)
        assert [entry for entry in evidence.writes(lab) if entry["resource"] == "events"] == []
        assert not evidence.is_cordoned(lab, node)
        assert lab.get("pods")["items"] == []

    def test_our_pods_run_in_a_restricted_namespace(self, lab, node, run):
        lab.kubectl("label", "namespace", "default", f"{LEVEL}=restricted")
        result = run("site.yml", npu_driver_version=OLD)
        lab.kubectl("label", "namespace", "default", f"{LEVEL}-")
        assert result.statuses["a910"] == "ready"
        assert [entry for entry in evidence.writes(lab) if entry["code"] == 403] == []


class TestNodeInService:
    def test_a_taint_a_refused_pod_and_a_refused_cordon_block_an_upgrade(self, lab, node, run):
        condition = "has(object.spec.unschedulable) || has(object.spec.activeDeadlineSeconds)"
        lab.kubectl("taint", "node", node.kube_name, TAINT)
        with denied(lab, ["nodes", "pods"], condition, f"cordon {node.kube_name}"), evidence.nothing_changes(lab):
            result = run("upgrade.yml", ok=False, npu_driver_version=NEW)
        lab.kubectl("taint", "node", node.kube_name, f"{TAINT}-")
        found = [problem["found"] for problem in result.summary["nodes"]["a910"]["problems"]]
        for part in ("the validation pod", "the cordon", "ascend-device-plugin does", "npu-exporter does"):
            assert sum(part in text for text in found) == 1, found
        assert result.statuses["a910"] == "blocked"

    def test_a_tenants_quota_does_not_decide_whether_it_verifies(self, lab, node, run):
        lab.kubectl("create", "quota", "tenant", "--hard=requests.huawei.com/Ascend910=4")
        lab.kubectl("wait", "quota/tenant", "--for=jsonpath={.status.hard}")
        before = Counts.of(node)
        assert run("upgrade.yml", npu_driver_version=NEW).statuses["a910"] == "ready"
        assert_runs(node, NEW)
        assert (Counts.of(node) - before).flashes == 1
        made = [entry for entry in evidence.writes(lab) if (entry["resource"], entry["code"]) == ("pods", 201)]
        assert made[-1]["namespace"] == "npuops-validation"
        lab.kubectl("delete", "quota", "tenant")

    def test_somebody_elses_plugin_is_judged_by_what_it_offered_before(self, lab, node, run):
        own_plugin = partial(run, npu_device_plugin_enabled=False)
        own_plugin("site.yml", "--tags=operator")
        workloads.daemon_set(lab, "hami-ascend-device-plugin", evidence.pod_spec(node))
        # The kubelet would write its own count over one under a name that a plugin has registered.
        slices = {"huawei.com/Ascend910B3": "32"}
        patch = json.dumps({"status": {"capacity": slices, "allocatable": slices}})
        lab.kubectl("patch", "node", node.kube_name, "--subresource=status", "--type=merge", f"--patch={patch}")
        evidence.eventually(lambda: evidence.allocatable(lab, node) == 0)
        before = Counts.of(node)
        row = own_plugin("upgrade.yml", npu_driver_version=OLD).summary["nodes"]["a910"]
        assert (row["status"], row["allocatable"]) == ("ready", 32)
        assert_runs(node, OLD)
        assert (Counts.of(node) - before).flashes == 1
        assert not evidence.is_cordoned(lab, node)
        assert own_plugin("verify.yml").statuses["a910"] == "ready"


def test_a_tainted_node_is_adopted_by_an_operator_in_a_slot(tmp_path):
    lab = Lab.up(nodes=["cpu", "a910"])
    node = lab.node("a910")
    node.set_faults(firmware_live=True)
    evidence.install_by_hand(lab, node)
    lab.kubectl("taint", "node", node.kube_name, TAINT)
    result = Player(lab, tmp_path)("site.yml", npu_runtime_owner="operator")
    row = result.summary["nodes"]["a910"]
    assert (row["status"], result.summary["driver_owner"]) == ("ready", "host")
    assert any("restart containerd" in step for step in row["steps"])
    events = lab.get("events", f"--field-selector=involvedObject.name={node.kube_name}")["items"]
    times = {event["reason"]: event["metadata"]["creationTimestamp"] for event in events}
    (restart,) = node.calls("ascend-runtime-containerd")
    cordoned, returned = (datetime.fromisoformat(times[f"Maintenance{name}"]) for name in ("Working", "Done"))
    assert cordoned.timestamp() <= restart["time"] <= returned.timestamp()
