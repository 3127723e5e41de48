import pytest

from tests import evidence, project
from tests.fleet import NEW, OLD, Counts, Fleet, assert_runs


@pytest.fixture(scope="module")
def earlier_checkout(tmp_path_factory):
    return project.at_commit(project.FORMAT_1_COMMIT, tmp_path_factory.mktemp("earlier"))


@pytest.fixture(scope="module")
def fleet(lab, play, earlier_checkout):
    """The earlier commit leaves one node settled, and is killed while the other returns from its reboot."""
    fleet = Fleet(lab, play)
    settled, interrupted = fleet.nodes
    play.host_vars = {settled.name: {"npu_driver_version": NEW}, interrupted.name: {"npu_driver_version": OLD}}
    fleet.provision(cwd=earlier_checkout)
    play.host_vars = {}
    boots = len(interrupted.calls("boot"))
    run = fleet.start("upgrade.yml", fleet.nodes, cwd=earlier_checkout, npu_driver_version=NEW)
    assert run.wait_until(lambda: len(interrupted.calls("boot")) > boots), run.finish().output
    run.kill()
    interrupted.wait_for_boot()
    assert_runs(interrupted, NEW)
    assert fleet.maintenance_marks(interrupted) == {"cordon", "taint", "label", "annotation"}
    assert NEW not in proof(lab, interrupted)
    fleet.start_counting()
    return fleet


def proof(lab, node):
    return evidence.kube_node(lab, node)["metadata"]["annotations"]["npuops.provision/proof"]


def cluster_side(lab, node):
    item = evidence.kube_node(lab, node)
    pods = lab.get("pods", "-A", f"--field-selector=spec.nodeName={node.kube_name}")["items"]
    return {
        "labels": item["metadata"]["labels"],
        "annotations": item["metadata"]["annotations"],
        "spec": item["spec"],
        "pods": {pod["metadata"]["uid"] for pod in pods},
    }


def test_the_upgrade_is_finished_without_touching_a_card(lab, fleet):
    settled, interrupted = fleet.nodes
    before, written = cluster_side(lab, settled), len(evidence.writes(lab))
    calls = interrupted.calls()
    with evidence.nothing_changes(lab, [settled], cluster=False):
        result = fleet.run("upgrade.yml", fleet.nodes, npu_driver_version=NEW)
    assert (result.code, result.statuses) == (0, {settled.name: "ready", interrupted.name: "ready"})
    assert cluster_side(lab, settled) == before
    assert settled.kube_name not in {entry["name"] for entry in evidence.writes(lab)[written:] if not entry["dry_run"]}

    assert (fleet.done_to(interrupted), interrupted.calls()) == (Counts(), calls)
    assert interrupted.boot_id() in proof(lab, interrupted)
    assert NEW in proof(lab, interrupted)
    fleet.assert_in_service(interrupted)

    with evidence.nothing_changes(lab):
        result = fleet.run("site.yml", fleet.nodes)
    assert (result.code, result.changed) == (0, 0)
