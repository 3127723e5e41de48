import contextlib
import json
import signal
import time

import pytest

from tests import evidence, workloads
from tests.background import Run
from tests.fleet import (
    DELIVERY,
    MAINTENANCE,
    NO_BUDGET,
    Counts,
    Fleet,
    assert_runs,
    installer_runs,
    lease_name,
    other_version,
    request_reboot,
    running_version,
)
from tests.lab import api_proxy, link

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
ONE_INSTALL = Counts(driver_installs=1, flashes_started=1, flashes=1)
ONE_INSTALL_AND_REBOOT = Counts(driver_installs=1, flashes_started=1, flashes=1, reboots=1)


@pytest.fixture(scope="module")
def provisioned(lab, play):
    fleet = Fleet(lab, play)
    fleet.provision()
    return fleet


@pytest.fixture
def fleet(provisioned):
    yield provisioned
    provisioned.restore()


@pytest.fixture
def node(fleet):
    return fleet.nodes[0]


@pytest.fixture
def neighbour(fleet):
    return fleet.nodes[1]


@pytest.fixture
def version(node):
    """The release that the node is upgraded to."""
    return other_version(node)


@pytest.fixture
def cleanup(fleet):
    """Its callbacks run before the fleet is restored."""
    with contextlib.ExitStack() as stack:
        yield stack


def upgrade_until_mid_install(fleet, node, version, firmware_live=False, **variables):
    """The firmware is flashed, and the driver's installer waits until the node's faults are cleared."""
    node.set_faults(installer_hangs="driver", firmware_live=firmware_live)
    installs = len(node.calls("driver"))
    run = fleet.start("upgrade.yml", [node], npu_driver_version=version, **variables)
    assert run.wait_until(lambda: len(node.calls("driver")) > installs), run.finish().output
    return run


def let_the_installer_finish(node):
    node.set_faults()
    evidence.eventually(lambda: not installer_runs(node))


def assert_gets_no_slot(fleet, node, holder):
    request_reboot(node)
    result = fleet.run("site.yml", [node], npu_slot_timeout=2)
    assert (result.statuses, fleet.done_to(node)) == ({node.name: "pending"}, Counts())
    assert holder in result.problem("no-slot", node.name)
    fleet.assert_in_service(node)


def write_kubeconfig(lab, folder, current, **servers):
    """A copy of the lab's kubeconfig, with one more context for each server."""
    config = json.loads(lab.kubeconfig.read_text()) | {"current-context": current}
    for name, url in servers.items():
        config["clusters"].append({"name": name, "cluster": {"server": url}})
        config["contexts"].append({"name": name, "context": {"cluster": name, "user": "lab"}})
    path = folder / "kubeconfig"
    path.write_text(json.dumps(config))
    return path


def annotation(lab, node, key):
    return evidence.kube_node(lab, node)["metadata"]["annotations"].get(key)


def annotate(lab, node, key, text):
    """None removes the annotation."""
    patch = {"metadata": {"annotations": {key: text}}}
    lab.kubectl("patch", "node", node.kube_name, "--patch", json.dumps(patch))


class TestTheBudgetHolds:
    def test_a_node_that_is_uncordoned_in_mid_install_keeps_its_slot_and_spares_a_new_pod(
        self, lab, fleet, node, neighbour, version
    ):
        run = upgrade_until_mid_install(fleet, node, version, npu_drain_timeout=4)
        lab.kubectl("uncordon", node.kube_name)
        # Bound by name, as the upgrade's taint would keep the scheduler away.
        evidence.start_pod(lab, "notebook", evidence.pod_spec(nodeName=node.kube_name, volumes=workloads.SCRATCH))
        uids = workloads.ready_uids(lab, "notebook")
        assert_gets_no_slot(fleet, neighbour, holder=node.kube_name)

        node.set_faults()
        result = run.finish()
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "pending"}, ONE_INSTALL)
        assert evidence.is_cordoned(lab, node)
        assert workloads.ready_uids(lab, "notebook") == uids

        lab.kubectl("delete", "pod", "notebook")
        result = fleet.run("upgrade.yml", [node], npu_driver_version=version)
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "ready"}, ONE_INSTALL_AND_REBOOT)
        assert_runs(node, version)
        fleet.assert_in_service(node)

    def test_a_failed_node_keeps_its_slot_when_uncordoned_until_site_finishes_it(
        self, lab, fleet, node, neighbour, version
    ):
        node.set_faults(firmware_fails=True)
        assert fleet.run("upgrade.yml", [node], npu_driver_version=version).statuses == {node.name: "failed"}
        assert fleet.maintenance_marks(node) >= {"cordon", "taint", "annotation"}
        lab.kubectl("uncordon", node.kube_name)
        assert_gets_no_slot(fleet, neighbour, holder=node.kube_name)

        node.set_faults(firmware_live=True)
        assert fleet.run("site.yml", [node]).statuses == {node.name: "ready"}
        assert_runs(node, running_version(node))
        fleet.assert_in_service(node)

    def test_a_control_plane_node_waits_while_one_without_cards_is_not_ready(self, lab, fleet, node, cleanup):
        down = {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": "master-2", "labels": {CONTROL_PLANE: ""}},
            "status": {"conditions": [{"type": "Ready", "status": "False", "reason": "KubeletNotReady"}]},
        }
        lab.kubectl("create", "-f", "-", stdin=down)
        cleanup.callback(lab.kubectl, "delete", "node", "master-2")
        lab.kubectl("label", "node", node.kube_name, f"{CONTROL_PLANE}=")
        cleanup.callback(lab.kubectl, "label", "node", node.kube_name, f"{CONTROL_PLANE}-")
        assert_gets_no_slot(fleet, node, holder="master-2")


@pytest.fixture(scope="class")
def run_with_link_down(lab, play, provisioned):
    """A first install on a node outside the fleet, and the time at which its link went down."""
    node = lab.node("duo")
    node.set_faults(installer_hangs=True)
    no_keep_alive = {"ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=60s"}
    run = Run(play, "site.yml", "--limit", node.name, env=no_keep_alive, npu_install_timeout=1800, **DELIVERY)
    try:
        assert run.wait_until(lambda: node.calls("driver")), run.finish().output
        # By then everything that was sent is acknowledged, so TCP itself notices nothing.
        time.sleep(1)
        with link.down(node):
            yield run, time.time()
    finally:
        run.kill()
        node.set_faults()


@pytest.mark.usefixtures("run_with_link_down")
class TestOneNodeAtATime:
    """The last test waits for minutes, so its run starts first and the others use that time.

    That node is down meanwhile, so these runs have no budget.
    """

    def test_a_run_stays_on_its_cluster_when_the_context_changes(self, lab, fleet, node, tmp_path, cleanup):
        other = cleanup.enter_context(api_proxy.running(lab, tmp_path))
        environment = {"KUBECONFIG": write_kubeconfig(lab, tmp_path, "lab", other=other.url)}
        evidence.start_pod(lab, "holds-the-drain", evidence.pod_spec(node))
        request_reboot(node)
        run = fleet.start("site.yml", [node], env=environment, **NO_BUDGET)
        assert run.wait_until(lambda: evidence.taints(lab, node))
        assert lab.run(["kubectl", "config", "use-context", "other"], environment).returncode == 0
        lab.kubectl("delete", "pod", "holds-the-drain")
        result = run.finish()
        assert other.requests() == []
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "ready"}, Counts(reboots=1))
        fleet.assert_in_service(node)

    def test_an_administrators_cordon_after_ctrl_c_stays(self, lab, fleet, node, version):
        run = upgrade_until_mid_install(fleet, node, version, firmware_live=True, **NO_BUDGET)
        run.send(signal.SIGINT)
        assert run.finish(30).code != 0
        fleet.remove_lease(node)
        lab.kubectl("uncordon", node.kube_name)
        let_the_installer_finish(node)
        lab.kubectl("cordon", node.kube_name)
        result = fleet.run("upgrade.yml", [node], npu_driver_version=version, **NO_BUDGET)
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "ready"}, ONE_INSTALL)
        assert_runs(node, version)
        assert fleet.maintenance_marks(node) == {"cordon"}

    def test_a_run_that_loses_its_lease_stops_working_on_the_node(self, lab, fleet, node, version):
        lease = ("lease", lease_name(node), "--namespace=kube-system")
        run = upgrade_until_mid_install(fleet, node, version, **NO_BUDGET)
        taken = lab.get(*lease)
        taken["spec"] |= {"holderIdentity": "another run", "leaseDurationSeconds": 600}
        taken["metadata"] = {key: taken["metadata"][key] for key in ("name", "namespace", "labels")}
        lab.kubectl("replace", "--force", "-f", "-", stdin=taken)
        let_the_installer_finish(node)
        result = run.finish()
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "pending"}, ONE_INSTALL)
        assert result.problem("lease-lost", node.name)
        assert evidence.is_cordoned(lab, node)
        assert lab.get(*lease)["spec"]["holderIdentity"] == "another run"

        lab.kubectl("delete", *lease)
        result = fleet.run("upgrade.yml", [node], npu_driver_version=version, **NO_BUDGET)
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "ready"}, ONE_INSTALL_AND_REBOOT)
        assert_runs(node, version)
        fleet.assert_in_service(node)

    def test_an_upgrade_that_got_sigterm_after_the_flash_can_be_taken_back(self, fleet, node, version):
        previous = running_version(node)
        run = upgrade_until_mid_install(fleet, node, version, **NO_BUDGET)
        run.send(signal.SIGTERM)
        assert run.finish(30).code != 0
        fleet.remove_lease(node)
        let_the_installer_finish(node)
        assert fleet.done_to(node) == ONE_INSTALL
        result = fleet.run("upgrade.yml", [node], npu_driver_version=previous, **NO_BUDGET)
        assert result.statuses == {node.name: "ready"}
        assert_runs(node, previous)
        fleet.assert_in_service(node)

    def test_a_flash_that_outlasts_the_timeout_goes_on(self, lab, fleet, node, version):
        node.set_faults(installer_hangs="firmware", firmware_live=True)
        result = fleet.run("upgrade.yml", [node], npu_driver_version=version, npu_install_timeout=6, **NO_BUDGET)
        assert installer_runs(node)
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "pending"}, Counts(flashes_started=1))
        assert result.problem("still-running", node.name)
        assert evidence.is_cordoned(lab, node)

        node.set_faults(firmware_live=True)
        result = fleet.run("upgrade.yml", [node], npu_driver_version=version, **NO_BUDGET)
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "ready"}, ONE_INSTALL)
        assert_runs(node, version)
        fleet.assert_in_service(node)

    def test_the_driver_and_the_firmware_each_get_the_whole_timeout(self, fleet, node, version):
        node.set_faults(install_seconds=7, firmware_live=True)
        result = fleet.run("upgrade.yml", [node], npu_driver_version=version, npu_install_timeout=12, **NO_BUDGET)
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "ready"}, ONE_INSTALL)
        assert_runs(node, version)

    def test_api_errors_while_verifying_roll_nothing_back(self, lab, fleet, node, version, tmp_path, cleanup):
        proxy = cleanup.enter_context(api_proxy.running(lab, tmp_path, fail_while_verifying=True))
        environment = {"KUBECONFIG": write_kubeconfig(lab, tmp_path, "proxy", proxy=proxy.url)}
        node.set_faults(firmware_live=True)
        result = fleet.run("upgrade.yml", [node], env=environment, npu_driver_version=version, **NO_BUDGET)
        assert (result.statuses, fleet.done_to(node)) == ({node.name: "ready"}, ONE_INSTALL)
        assert {request["method"] for request in proxy.requests() if request["failed"]} >= {"POST", "GET"}
        assert_runs(node, version)
        fleet.assert_in_service(node)

    @pytest.mark.parametrize("key", ["npuops.provision/proof", MAINTENANCE])
    def test_a_damaged_annotation_blocks_its_node_alone(self, lab, fleet, node, neighbour, cleanup, key):
        cleanup.callback(annotate, lab, node, key, annotation(lab, node, key))
        annotate(lab, node, key, '{"format": 1, "chip": "91')
        result = fleet.run("site.yml", fleet.nodes)
        assert result.statuses == {node.name: "blocked", neighbour.name: "ready"}
        assert key in result.problem("damaged-record", node.name)
        assert fleet.done_to(node) == Counts()

    def test_an_install_record_without_a_key_blocks_its_host_alone(self, fleet, node, neighbour, cleanup):
        record = {"format": 1, "version": running_version(node)}
        node.sh(f"echo '{json.dumps(record)}' > /var/lib/npuops/install.json")
        cleanup.callback(node.sh, "rm -f /var/lib/npuops/install.json")
        result = fleet.run("site.yml", fleet.nodes)
        assert result.statuses == {node.name: "blocked", neighbour.name: "ready"}
        assert "install.json" in result.problem("damaged-record", node.name)
        assert fleet.done_to(node) == Counts()

    def test_an_odd_driver_version_fails_its_host_alone(self, fleet, node, neighbour, cleanup):
        info = "/usr/local/Ascend/driver/version.info"
        node.sh(f"sed -i.kept 's/^Version=.*/Version=custom build/' {info}; touch --reference={info}.kept {info}")
        cleanup.callback(node.sh, f"mv {info}.kept {info}")
        result = fleet.run("site.yml", fleet.nodes)
        assert result.statuses[neighbour.name] == "ready"
        assert result.statuses[node.name] in ("blocked", "failed")
        problems = result.summary["nodes"][node.name]["problems"]
        assert problems
        assert all(problem["found"] for problem in problems)
        assert fleet.done_to(node) == Counts()

    def test_an_unknown_key_in_the_maintenance_record_is_kept(self, lab, fleet, node, cleanup):
        record = {
            "format": 1,
            "chip": "910b",
            "installs": False,
            "in_budget": True,
            "control_plane": False,
            "cordoned": True,
            "touched": True,
            "failure": "",
            "withdrawn": None,
            "from_a_later_version": {"ticket": 7},
        }
        metadata = {"labels": {MAINTENANCE: "working"}, "annotations": {MAINTENANCE: json.dumps(record)}}
        patch = {"metadata": metadata, "spec": {"unschedulable": True}}
        lab.kubectl("patch", "node", node.kube_name, "--patch", json.dumps(patch))
        cleanup.callback(lab.kubectl, "label", "node", node.kube_name, f"{MAINTENANCE}-")
        cleanup.callback(annotate, lab, node, MAINTENANCE, None)
        # The verification fails, so that the run must write its reason into the record.
        node.set_faults(container_smi_error=-8005)
        assert fleet.run("site.yml", [node], **NO_BUDGET).statuses == {node.name: "failed"}
        rewritten = json.loads(annotation(lab, node, MAINTENANCE))
        assert "npu-smi" in rewritten["failure"]
        assert rewritten["from_a_later_version"] == {"ticket": 7}

    def test_a_node_whose_link_goes_down_in_mid_install_is_unreachable_in_time(self, run_with_link_down):
        run, went_down = run_with_link_down
        result = run.finish(max(0, went_down + 150 - time.time()))
        assert result.statuses == {"duo": "unreachable"}
        assert run.last_output_time - went_down < 150
