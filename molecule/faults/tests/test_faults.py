import platform

import pytest
import yaml

from tests import evidence
from tests.lab.standins.cluster import policy

OPERATOR = {"npu_driver_owner": "operator"}
PAIR = ("--limit", "cpu,duo")
BLOCKED = ("a910-2", "a910-3", "a910-4", "a910-5", "a910-6")


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"npu_driver_verison": "25.5.0"}, "did you mean npu_driver_version?"),
        ({"npu_operator_delivery": "oml"}, "did you mean olm?"),
        ({"npu_driver_version": 25.5}, "quote"),
    ],
)
def test_a_wrong_variable_is_refused_with_a_suggestion(play, variables, advice):
    assert advice in play("site.yml", *PAIR, ok=False, **variables).problem("input", "duo").lower()


def test_a_cluster_that_is_unfit_blocks_every_node(lab, play):
    lab.set_cluster_faults(acp_version="v3.18.0", catalog_versions=[])
    evidence.eventually(lambda: not lab.get("packagemanifests", "-A")["items"])
    with evidence.nothing_changes(lab, [lab.node("duo")]):
        result = play("site.yml", *PAIR, ok=False, npu_clusterd_enabled=True)
    assert "ACP 4.0.0 or later" in result.problem("acp-version")
    assert "npu_operator_uploads" in result.problem("not-in-catalog")
    assert "npu_volcano_enabled=true" in result.problem("needs-volcano")
    assert result.statuses["duo"] == "blocked"
    lab.set_cluster_faults()


def test_a_cluster_that_does_not_answer_and_too_few_rights_are_named(lab, play, tmp_path):
    config = yaml.safe_load(lab.kubectl("config", "view", "--raw", "--flatten"))
    lab.kubectl("create", "serviceaccount", "reader")
    lab.kubectl("create", "clusterrole", "reader", "--verb=get,list", "--resource=*.*")
    lab.kubectl("create", "clusterrolebinding", "reader", "--clusterrole=reader", "--serviceaccount=default:reader")
    token = lab.kubectl("create", "token", "reader").strip()
    config["users"][0]["user"] = {"token": token}
    (tmp_path / "reader").write_text(yaml.safe_dump(config))
    with evidence.nothing_changes(lab, [lab.node("duo")]):
        result = play("site.yml", *PAIR, "-vvvv", ok=False, npu_kubeconfig=str(tmp_path / "reader"))
    assert "patch nodes" in result.problem("rights")
    assert token not in result.output
    result = play("site.yml", *PAIR, ok=False, npu_kubeconfig=str(tmp_path / "absent"))
    assert "check npu_kubeconfig" in result.problem("cluster-access")


def test_a_failed_csv_is_named_and_no_node_is_touched_further(lab, play):
    lab.set_cluster_faults(csv_fails=True)
    result = play("site.yml", *PAIR, ok=False, npu_cluster_timeout=12)
    assert "npu-operator.v1.2.0 is Failed: InstallCheckFailed" in result.problem("csv-failed")
    assert not evidence.is_cordoned(lab, lab.node("duo"))


def test_a_policy_that_is_ready_without_npu_nodes_is_no_success(lab, play):
    # From here on it is an operator that only our rule draws to a node.
    lab.set_cluster_faults(no_npu_nodes=True, vendor_rule=False)
    evidence.eventually(lambda: "npuclusterpolicies" in lab.kubectl("get", "crds"))
    evidence.eventually(lambda: "_d802" not in lab.kubectl("get", "nodes", "--show-labels"))
    lab.kubectl("create", "-f", "-", stdin=policy.sample())
    result = play("site.yml", *PAIR, ok=False, npu_install_timeout=5, **OPERATOR)
    assert "is Ready (NoNPUNodes" in result.problem("no-npu-nodes", "duo")
    assert lab.get("npuclusterpolicy", "cluster")["status"]["phase"] == "Ready"


@pytest.fixture(scope="module")
def fleet_run(lab, play):
    """One run in which every node but two has a fault of its own."""
    lab.set_cluster_faults(vendor_rule=False)
    (own,) = (
        row
        for row in lab.releases
        if row["package"].endswith(".zip")
        and (row.get("chip"), row["version"], row["arch"]) == ("910b", "25.5.0", platform.machine())
    )
    (other,) = (row for row in lab.releases if row["arch"] != platform.machine() and row["package"].endswith(".zip"))
    damaged = lab.packages_dir / "damaged"
    damaged.mkdir()
    (damaged / own["package"]).write_bytes((lab.packages_dir / own["package"]).read_bytes()[:-100])
    play.host_vars = {
        "a910-2": {"npu_packages_source": f"{lab.mirror_url}/damaged"},
        "a910-3": {"npu_releases": [{**other, "arch": platform.machine()}]},
        "a910-4": {"npu_driver_version": "25.5.9"},
        "a910-7": {"npu_verify_timeout": 10},
    }
    lab.node("a910-5").sh(
        r"printf 'Package: linux-headers-*\nPin: release *\nPin-Priority: -1\n' > /etc/apt/preferences.d/gone"
    )
    lab.node("a910-6").sh("install -d -o ubuntu /tmp/driver_pkg")
    lab.node("a910-7").set_faults(missing_chip=True)
    lab.node("duo-2").set_faults(alarm_chip=1)
    lab.add_node("a910-8").sh("systemctl stop ssh")
    with evidence.nothing_changes(lab, [lab.node(name) for name in BLOCKED], cluster=False):
        return play("site.yml", ok=False, npu_cluster_timeout=10, **OPERATOR)


@pytest.mark.parametrize(
    ("host", "code", "cause", "fix"),
    [
        ("a910-2", "package-corrupt", "is corrupt", "download it again"),
        ("a910-3", "wrong-architecture", f"a package for {platform.machine()}", "correct npu_releases"),
        ("a910-4", "unknown-version", "25.5.0", "set npu_driver_version"),
        ("a910-5", "kernel-headers", "no repository offers linux-headers-", "add it to the node's apt repositories"),
        ("a910-6", "untrusted-folder", "/tmp/driver_pkg belongs to UID 1000", "remove it"),
        ("a910-7", "chip-count", "npu-smi lists 7 chips", "reseat or replace"),
        ("duo-2", "chip-health", "chip 1 is in state Alarm", "npu-smi info -t health -i 0 -c 1"),
        ("a910-8", "unreachable", "port 22", "check that the host is up"),
    ],
)
def test_each_fault_is_named_with_its_fix(fleet_run, host, code, cause, fix):
    message = fleet_run.problem(code, host)
    assert cause in message
    assert fix in message
    assert host in fleet_run.failed_hosts


def test_the_healthy_nodes_finished(lab, fleet_run):
    for name, chips in (("a910", 8), ("duo", 2)):
        assert fleet_run.statuses[name] == "ready"
        assert evidence.allocatable(lab, lab.node(name)) == chips
        assert not evidence.is_cordoned(lab, lab.node(name))


def test_no_driver_pod_reached_a_blocked_node(lab, fleet_run):
    pods = lab.get("pods", "-n", "npu-operator", "-l", "app=npu-driver-daemonset")["items"]
    assert {pod["spec"]["nodeName"] for pod in pods} == {
        f"worker-{name}" for name in ("a910", "a910-7", "duo", "duo-2")
    }


def test_a_node_that_did_not_verify_stays_cordoned_with_the_reason_until_it_does(lab, play, fleet_run):
    node = lab.node("duo-2")
    assert evidence.is_cordoned(lab, node)
    assert "Alarm" in evidence.kube_node(lab, node)["metadata"]["annotations"]["npuops.provision/maintenance"]
    node.set_faults()
    play.host_vars = {}
    assert play("site.yml", "--limit", "duo-2", npu_cluster_timeout=30).statuses == {"duo-2": "ready"}
    assert not evidence.is_cordoned(lab, node)
    assert evidence.reboots(node) == 1
