import json
import sys

import pytest
import yaml

from tests import awx_collection, awx_jobs, evidence, project
from tests.lab.api import Lab
from tests.lab.paths import write
from tests.lab.standins import awx
from tests.playbooks import ROOT

RBAC = ("charts", "monitoring")
SITE = {"npu_operator_delivery": "helm", "npu_driver_version": "25.3.RC1"}
READY = {"cpu": "no card", "a910": "ready", "duo": "ready"}


@pytest.fixture(scope="module")
def objects(lab, play):
    """What awx.yml has stored in AWX, by name."""
    state = play.folder / "awx.json"
    with (play.folder / "awx.log").open("w") as log:
        server = lab.popen(
            [sys.executable, "-m", awx.__name__, state, "ssh", "k8s-site", "k8s-report"], cwd=ROOT, stdout=log
        )
    options = {
        "env": {
            "CONTROLLER_HOST": f"http://127.0.0.1:{awx.PORT}",
            "CONTROLLER_OAUTH_TOKEN": awx.TOKEN,
            "ANSIBLE_COLLECTIONS_PATH": f"{ROOT}/collections:{awx_collection.collections_path()}",
        },
        "npu_awx_project_url": "ssh://git@git.example.com/npuops.git",
        "npu_awx_inventory": "fleet",
        "npu_awx_image": "registry.example.com/npuops-ee",
        "npu_awx_credentials": "ssh",
        "npu_awx_cluster_credentials": "{default: k8s-site, report: k8s-report}",
        "npu_awx_slices": "2",
    }
    try:
        evidence.eventually(state.exists)
        assert awx.TOKEN not in play("awx.yml", "-vvvv", **options).output
        assert play("awx.yml", **options).changed == 0
    finally:
        server.kill()
    stored = json.loads(state.read_text())
    return stored | {item["name"]: item for item in stored.values() if "name" in item}


def end_state(lab):
    """What provisioning made, without what differs from lab to lab."""
    kinds = "daemonsets,deployments,services,servicemonitors,prometheusrules,configmaps,runtimeclasses"
    nodes = {
        item["metadata"]["name"]: (item["metadata"]["labels"], item["spec"], item["status"]["allocatable"].keys())
        for item in lab.get("nodes")["items"]
    }
    return {
        "objects": sorted(lab.kubectl("get", kinds, "-A", "--output=name").split()),
        "nodes": nodes,
        "specs": [item["spec"] for item in lab.get("npuclusterpolicies,nodefeaturerules")["items"]],
        "releases": [(item["name"], item["revision"]) for item in json.loads(lab.run("helm list -A -o json").stdout)],
        "work": {node.name: (len(node.calls("driver")), evidence.reboots(node)) for node in lab.nodes},
    }


def test_ansible_builder_accepts_the_execution_environment(lab, tmp_path):
    done = lab.run(["ansible-builder", "create", "--context", tmp_path, "--output-filename", "Containerfile"], cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert "sha256sum -c" in (tmp_path / "Containerfile").read_text()
    assert "kubernetes.core" in (tmp_path / "_build/requirements.yml").read_text()


def test_without_awx_awx_the_playbook_says_how_to_get_it(play):
    (declared,) = yaml.safe_load((ROOT / "requirements-awx.yml").read_text())["collections"]
    settings = {"npu_awx_project_url": "ssh://git@git.example.com/npuops.git", "npu_awx_inventory": "fleet"}
    result = play("awx.yml", ok=False, env={"ANSIBLE_COLLECTIONS_PATH": ROOT / "collections"}, **settings)
    assert f"ansible-galaxy collection install '{declared['name']}:{declared['version']}'" in result.output


def test_the_workflow_plans_approves_applies_and_verifies(objects):
    nodes = [
        item for item in objects.values() if item.get("workflow_job_template") == objects["npuops provision"]["id"]
    ]
    step, order = next(item for item in nodes if item["identifier"] == "plan"), []
    while step:
        order.append(objects[str(step["unified_job_template"])]["name"])
        step = next((objects[str(number)] for number in step.get("success_nodes", [])), None)
    assert order == ["npuops plan", "Read the plan, and approve it", "npuops apply", "npuops verify"]
    assert [objects[f"npuops {name}"]["job_slice_count"] for name in ("apply", "upgrade")] == [2, 1]
    assert objects["npuops report"]["credentials"] == [objects["ssh"]["id"], objects["k8s-report"]["id"]]


def test_two_slices_at_once_end_as_one_job_does(lab, play, objects):
    with evidence.nothing_changes(lab):
        plan = awx_jobs.launch(play, objects["npuops plan"], "site", {}, variables=SITE).finish()["npuops"]
    # The unanswered question must not hide the inventory's version.
    assert "25.3.rc1" in plan["nodes"]["duo"]["steps"][0]
    answers = {"npu_max_unavailable": "2", "npu_max_parallel": "5", "npu_accept_eula": "false"}
    result = awx_jobs.launch(play, objects["npuops apply"], "site", answers, variables=SITE, verbosity=4).finish()[
        "npuops"
    ]
    assert {host: row["status"] for host, row in result["nodes"].items()} == READY
    whole = end_state(lab)

    Lab.up(nodes=READY, platform="plain")
    play.use_least_rights(*RBAC)
    slices = [
        awx_jobs.launch(play, objects["npuops apply"], "site", answers, hosts, SITE)
        for hosts in (["cpu", "duo"], ["a910"])
    ]
    assert {host: row["status"] for job in slices for host, row in job.finish()["npuops"]["nodes"].items()} == READY
    assert end_state(lab) == whole


def test_verify_and_the_scheduled_report_run_with_their_own_rights(play, objects):
    assert awx_jobs.launch(play, objects["npuops verify"], "verify", {}, variables=SITE).finish()["npuops"]["ok"]
    schedule = objects["npuops drift"]
    template, drifted = objects[str(schedule["unified_job_template"])], SITE | {"npu_driver_version": "25.5.0"}
    report = awx_jobs.launch(play, template, "report", schedule["extra_data"], variables=drifted).finish(ok=False)[
        "npuops_report"
    ]
    assert (report["nodes"]["duo"]["status"], report["cluster"]["problems"]) == ("drift", [])


@pytest.mark.parametrize(
    ("account", "right"),
    [
        *(
            ("report", right)
            for right in ("list secrets", "patch nodes", "create pods", "delete pods", "create configmaps")
        ),
        *(
            (account, right)
            for account in ("verify", "network", "flavors")
            for right in ("list secrets", "create pods/eviction", "create pods -n kube-system")
        ),
    ],
)
def test_an_account_lacks_what_its_playbook_does_not_need(lab, account, right):
    words = right.replace("/", " --subresource=").split()
    assert (
        lab.kubectl("auth", "can-i", *words, f"--as=system:serviceaccount:npuops:{account}", check=False).strip()
        == "no"
    )


def test_a_missing_right_is_named_before_anything_changes(lab, play):
    lab.node("duo").sh("touch /run/npuops-reboot-required")
    with evidence.nothing_changes(lab):
        result = play("site.yml", ok=False, env=play.credential("verify"), **SITE)
    assert "create pods/eviction" in result.output


def test_tags_narrow_the_work_and_never_skip_a_drain(lab, play, tmp_path):
    duo = lab.node("duo")
    lab.kubectl("label", "node", duo.kube_name, "npuops.provision/product-")
    wrapper = write(tmp_path / "own.yml", json.dumps([{"import_playbook": str(ROOT / "site.yml"), "tags": ["npu"]}]))
    with evidence.nothing_changes(lab):
        assert "The tags leave nothing" in play(wrapper, "--tags", "other", **SITE).output
        assert play(wrapper, "--tags", "npu", "--check", **SITE).statuses["duo"] == "planned"
        assert (
            "takes no tags"
            in play("uninstall.yml", "--skip-tags", "driver", ok=False, npu_uninstall_confirm=True, **SITE).output
        )
    assert play("site.yml", "--skip-tags", "driver", **SITE).statuses["duo"] == "done"
    assert evidence.kube_node(lab, duo)["metadata"]["labels"]["npuops.provision/product"]
    assert evidence.reboots(duo) == 1
    with evidence.nothing_changes(lab, [lab.node("a910"), lab.node("cpu")], cluster=False):
        before = len(evidence.writes(lab))
        result = play("site.yml", "--tags", "driver", "--limit", "duo", **SITE)
    assert "cordon and drain" in result.summary["nodes"]["duo"]["steps"]
    assert evidence.reboots(duo) == 2
    assert {entry["name"] for entry in evidence.writes(lab)[before:] if entry["resource"] == "nodes"} == {duo.kube_name}


KUBESPRAY = """[kube_control_plane]
cpu ansible_host=10.77.0.10 ip=10.77.0.10 etcd_member_name=etcd1 ansible_user=root

[etcd:children]
kube_control_plane

[kube_node]
a910 ansible_host=10.77.0.11 ansible_user=ubuntu  # 昇腾
duo\tansible_host=10.77.0.21 ansible_user=root

[k8s_cluster:children]
kube_control_plane
kube_node

[k8s_cluster:vars]
npu_operator_delivery = Helm \t
npu_driver_version=25.3.RC1
npu_exporter_enabled=yes
"""
K3S = """k3s_cluster:
  children:
    server:
      hosts:
        10.77.0.10:
    agent:
      hosts:
        10.77.0.11: {ansible_user: ubuntu}
        10.77.0.21:
  vars:
    ansible_port: 22
    ansible_user: root
    api_endpoint: "{{ hostvars[groups['server'][0]]['ansible_host'] | default(groups['server'][0]) }}"
    npu_operator_delivery: helm
"""


@pytest.mark.parametrize(
    ("name", "text"), [("inventory.ini", KUBESPRAY), ("inventory.yml", K3S)], ids=["kubespray", "k3s"]
)
def test_an_existing_inventory_works_as_windows_saved_it(lab, play, tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8-sig", newline="\r\n")
    variables = yaml.safe_load((lab.inventory / "group_vars/all.yml").read_text())
    variables |= yaml.safe_load((lab.inventory / "hosts.yml").read_text())["all"]["vars"]
    (tmp_path / "group_vars/all").mkdir(parents=True)
    (tmp_path / "group_vars/all/all.yml").write_text(yaml.safe_dump(variables), "utf-8-sig", newline="\r\n")
    result = play("site.yml", inventory=tmp_path / name)
    assert (sorted(result.statuses.values()), result.changed) == (["no card", "ready", "ready"], 0)


def test_an_inventory_that_cannot_be_read_fails_the_run(play, tmp_path):
    (tmp_path / "hosts").write_text(KUBESPRAY, "utf-16")
    assert str(tmp_path / "hosts") in play("site.yml", ok=False, inventory=tmp_path / "hosts").output


def test_installed_from_a_git_url_it_provisions_a_new_node(lab, play, tmp_path):
    project.copy_to(tmp_path / "repository")
    commit = "git init -q && git add -A && git -c user.name=lab -c user.email=lab@lab.test commit -qm copy"
    install = f"ansible-galaxy collection install --no-deps -p {tmp_path}/collections git+file://{tmp_path}/repository"
    done = lab.run(f"(cd repository && {commit}) && {install} && rm -rf repository", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "collections/ansible_collections/npuops/provision/collections").exists()
    node = lab.add_node("duo-2")
    environment = {"ANSIBLE_COLLECTIONS_PATH": tmp_path / "collections", "ANSIBLE_PIPELINING": "1"}
    assert play("npuops.provision.site", "--limit", node.name, cwd=tmp_path, env=environment, **SITE).statuses == {
        node.name: "ready"
    }
    assert evidence.allocatable(lab, node) == 2
