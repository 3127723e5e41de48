import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import evidence
from tests.lab import engine_layouts as layouts
from tests.lab.paths import write

CONFIG = "/etc/containerd/config.toml"
RUNTIME = "/usr/local/Ascend/Ascend-Docker-Runtime"
CLUSTER = ("site.yml", "--limit", "spray,a910,duo")
ALONE = ("site.yml", "--limit", "dock,solo")
HOST = {"npu_driver_owner": "host", "npu_driver_version": "25.3.rc1"}
NONE = {"npu_operator_delivery": "none"}
UPGRADE = {**HOST, "npu_driver_version": "25.5.0", "npu_runtime_version": "26.1.0", "npu_accept_eula": True}
DROP_IN = 'version = 3\n[plugins."io.containerd.cri.v1.runtime".containerd]\n{}\n'


def runtime_version(node):
    return node.sh(f"sed -n s/^version=v//p {RUNTIME}/*.info").strip()


@pytest.fixture(scope="module")
def nodes(lab):
    spray, a910, duo, dock, solo = nodes = [lab.node(name) for name in ("spray", "a910", "duo", "dock", "solo")]
    with ThreadPoolExecutor() as pool:
        moves = [
            pool.submit(layouts.second_containerd, a910),
            pool.submit(layouts.k3s, duo),
            pool.submit(layouts.static_docker, dock),
        ]
    for move in moves:
        move.result()
    spray.sh(f"""sed -i '/^version/a imports = ["conf.d/*.toml"]' {CONFIG}""")
    # A file that was saved from a dump imports itself. This one is also a link.
    solo.sh(f"""sed '/^version/a imports = ["{CONFIG}"]' {CONFIG} > /srv/site.toml; ln -sf /srv/site.toml {CONFIG}""")
    for node in nodes:
        node.set_faults(firmware_live=True)
    return nodes


def test_what_could_not_finish_is_blocked_and_nothing_changes(lab, play, nodes):
    spray, _, duo, _, _ = nodes
    write(spray.root / "etc/containerd/conf.d/site.toml", DROP_IN.format('default_runtime_name = "runc"'))
    duo.sh("chown 1000 /usr/sbin/runc")
    with evidence.nothing_changes(lab):
        result = play(*CLUSTER, "--check", ok=False, **HOST)
    assert "imports would override" in result.problem("engine-config", "spray")
    assert f"kube-engine.service writes {layouts.KUBE_CONFIG} at each start" in result.problem("engine", "a910")
    assert "chown root /usr/sbin/runc" in result.problem("runc", "duo")


@pytest.fixture(scope="module")
def converged(lab, play, nodes):
    spray, a910, duo, _, _ = nodes
    write(spray.root / "etc/containerd/conf.d/site.toml", DROP_IN.format("ignore_rdt_not_enabled_errors = true"))
    layouts.stop_generating(a910)
    duo.sh("chown root /usr/sbin/runc")
    play.host_vars = {"a910": {"npu_work_dir": "/var/tmp/npuops"}, "duo": {"npu_runtime_version": "5.0.rc3.1"}}
    dockers = "cat /etc/containerd/config.toml; systemctl show containerd --property=InvocationID"
    before = a910.sh(dockers)
    result = play(*CLUSTER, **HOST)
    assert a910.sh(dockers) == before
    return result


def test_a_pod_used_the_cards_under_each_engine(converged):
    assert converged.statuses == dict.fromkeys(("spray", "a910", "duo"), "ready")


def test_containerd_2_got_a_handler_with_runcs_settings_and_one_binary(lab, converged):
    node = lab.node("spray")
    assert evidence.kube_node(lab, node)["status"]["nodeInfo"]["containerRuntimeVersion"].startswith("containerd://2.")
    section = tomllib.loads(node.sh(f"cat {CONFIG}"))["plugins"]["io.containerd.cri.v1.runtime"]["containerd"]
    handler = section["runtimes"][section["default_runtime_name"]]
    assert handler["options"] == {"BinaryName": f"{RUNTIME}/ascend-docker-runtime", "SystemdCgroup": False}
    assert handler["base_runtime_spec"] == "/etc/containerd/cri-base.json"


def test_the_kubelets_containerd_was_edited_and_for_k3s_its_template(lab, converged):
    assert "runtimes.ascend" in lab.node("a910").sh(f"cat {layouts.KUBE_CONFIG}")
    assert "runtimes.ascend" in lab.node("duo").sh(f"cat {layouts.K3S_CONFIG}.tmpl")
    assert "ascend" not in lab.node("duo").sh(f"cat {CONFIG}")


def test_an_old_runtime_was_installed_and_wrote_no_file_for_docker(lab, converged):
    assert runtime_version(lab.node("duo")) == "5.0.rc3.1"
    assert not (lab.node("duo").root / "etc/docker").exists()


def test_a_rerun_changes_nothing(lab, play, nodes, converged):
    with evidence.nothing_changes(lab, nodes[:3]):
        assert play(*CLUSTER, **HOST).changed == 0


@pytest.fixture(scope="module")
def serving(lab, converged):
    """A DaemonSet's pod stays through a drain, and the Deployment's must come back after it."""
    node = lab.node("spray")
    evidence.deploy(lab, "web", evidence.pod_spec(node))
    template = {"metadata": {"labels": {"app": "agent"}}, "spec": evidence.pod_spec(node)}
    spec = {"selector": {"matchLabels": {"app": "agent"}}, "template": template}
    agent = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "agent"}, "spec": spec}
    lab.kubectl("create", "-f", "-", stdin=agent)
    lab.kubectl("rollout", "status", "daemonset/agent", "--timeout=90s")
    return node


def assert_serves(lab, node, driver, runtime):
    assert (f"Version: {driver}" in evidence.npu_smi(node), runtime_version(node)) == (True, runtime)
    assert not evidence.is_cordoned(lab, node)
    for workload in ("deployment/web", "daemonset/agent"):
        lab.kubectl("rollout", "status", workload, "--timeout=90s")


def test_a_bad_release_is_rolled_back_under_containerd_2(lab, play, serving):
    serving.set_faults(firmware_live=True, dkms_fails=["25.5.0"])
    result = play("upgrade.yml", "--limit", "spray", ok=False, **UPGRADE)
    assert result.statuses == {"spray": "rolled back"}
    assert_serves(lab, serving, "25.3.rc1", "7.3.0")


def test_an_upgrade_under_containerd_2(lab, play, serving):
    serving.set_faults()
    assert play("upgrade.yml", "--limit", "spray", **UPGRADE).statuses == {"spray": "ready"}
    assert_serves(lab, serving, "25.5.0", "26.1.0")


def test_what_an_engines_parser_rejects_is_a_blocker(lab, play, nodes):
    dock, solo = nodes[3:]
    # The unit has a flag for the hosts too, and only a parser that is given that flag objects.
    dock.sh(f"""sed -i '1a "hosts": ["unix:///run/moby.sock"],' {layouts.DOCKER_CONFIG}""")
    solo.sh(
        "cp /srv/site.toml /root/before.toml; sed -i 's/disable_apparmor = true/disable_apparmor = 7/' /srv/site.toml"
    )
    with evidence.nothing_changes(lab, [dock, solo], cluster=False):
        result = play(*ALONE, ok=False, **NONE)
    solo.sh("cp /root/before.toml /srv/site.toml")
    dock.sh(f"sed -i /hosts/d {layouts.DOCKER_CONFIG}")
    assert "both as a flag and in the configuration file" in result.problem("engine-config", "dock")
    assert f"/usr/bin/containerd rejects {CONFIG}" in result.problem("engine-config", "solo")


def test_the_old_file_is_restored_if_no_container_starts(play, nodes):
    dock, solo = nodes[3:]
    before = dock.sh(f"cat {layouts.DOCKER_CONFIG}"), solo.sh(f"cat {CONFIG}")
    for node in (dock, solo):
        node.set_faults(firmware_live=True, runtime_fails=True)
    # Each has a release of its own, so that neither waits for the other as its canary.
    play.host_vars = {"solo": {"npu_driver_version": "25.3.rc1"}}
    result = play(*ALONE, ok=False, **NONE)
    for node in (dock, solo):
        message = result.problem("engine", node.name)
        assert all(text in message for text in ("no container starts", "is restored, and it runs again"))
    assert (dock.sh(f"cat {layouts.DOCKER_CONFIG}"), solo.sh(f"cat {CONFIG}")) == before
    dock.sh(f"{layouts.DOCKER} run --rm --network none {evidence.IMAGE} true")


def test_docker_in_its_own_place_and_a_link_that_imports_itself_are_edited(play, nodes):
    dock, solo = nodes[3:]
    for node in (dock, solo):
        node.set_faults(firmware_live=True)
    started = dock.sh("systemctl show moby --property=InvocationID")
    assert play(*ALONE, **NONE).statuses == {"dock": "ready", "solo": "ready"}
    assert dock.sh(f"{layouts.DOCKER} info --format '{{{{.DefaultRuntime}}}}'").strip() == "ascend"
    assert dock.sh("systemctl show moby --property=InvocationID") == started
    assert "npuops" not in dock.sh(f"{layouts.DOCKER} images; {layouts.DOCKER} ps --all")
    assert solo.sh(f"readlink {CONFIG}").strip() == "/srv/site.toml"
    assert 'default_runtime_name = "ascend"' in solo.sh("containerd config dump")
    assert solo.sh("ctr containers ls --quiet; find /run -maxdepth 1 -name 'npuops-????????'") == ""
