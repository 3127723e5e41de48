import contextlib
import hashlib
import json
import platform
import shutil
import tarfile

import pytest

from tests import evidence
from tests.lab import container_image, mirror, os_packages, pki, vendor_site
from tests.lab.paths import STATE, write
from tests.lab.standins.cluster.images import VALIDATION_IMAGE

ARCH = platform.machine()
UBUNTU, EULER = f"ubuntu-22.04-{ARCH}", f"openeuler-22.03-{ARCH}"
ROUTE = {"npu_proxy": vendor_site.PROXY, "npu_ca_file": str(pki.CA)}
SITE_REGISTRY = "10.77.0.1:5001"


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("airgap")
    for name in ("apt", "dnf"):
        shutil.copytree(os_packages.repositories() / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def outside(lab):
    with contextlib.ExitStack() as servers:
        for server in (
            vendor_site.server(lab),
            vendor_site.proxy(lab),
            vendor_site.registry(lab, vendor_site.REGISTRY),
        ):
            servers.enter_context(server)
        yield servers


@pytest.fixture(scope="module")
def wishes(lab, work, outside):
    """What the connected machine is told. Its inventory has no host."""
    shutil.copy(lab.charts["nfd"], mirror.FOLDER / "nfd.tgz")
    releases = [row for row in lab.releases if not (row.get("chip") and row["package"].endswith(".run"))]
    return {
        "inventory": write(work / "connected.yml", "all: {}\n"),
        "npu_bundle": str(work / "bundle"),
        "npu_operator_delivery": "helm",
        "npu_download_chips": "910b, 310p",
        "npu_download_archs": ARCH,
        "npu_releases": [row | {"url": f"{vendor_site.URL}/packages/{row['package']}"} for row in releases],
        "npu_nfd_chart": f"{vendor_site.URL}/nfd.tgz",
        "npu_nfd_chart_sha256": hashlib.sha256((mirror.FOLDER / "nfd.tgz").read_bytes()).hexdigest(),
        "npu_operator_chart": lab.charts["npu_operator"],
        "npu_download_os_packages": {UBUNTU: str(work / "apt"), EULER: str(work / "dnf")},
        **ROUTE,
    }


@pytest.fixture(scope="module")
def offline(work):
    return {
        "npu_bundle": str(work / "carried"),
        "npu_operator_delivery": "helm",
        "npu_packages_source": "online",
        "cwd": work,
        "env": {"ANSIBLE_COLLECTIONS_PATH": work / "collections", "ANSIBLE_PIPELINING": "1"},
    }


def test_a_node_downloads_through_the_proxy_and_trusts_only_a_known_ca(lab, play, outside):
    node = lab.node("a910-2")
    sources = node.sh("cat /etc/apt/sources.list")
    write(node.root / "etc/apt/sources.list", f"deb [trusted=yes] {vendor_site.URL}/apt ./\n")
    options = {
        "npu_operator_delivery": "mindcluster",
        "npu_packages_source": f"{vendor_site.URL}/packages",
        "npu_accept_eula": True,
    }
    result = play("site.yml", "--limit", node.name, ok=False, npu_proxy=vendor_site.PROXY, **options)
    assert "CERTIFICATE_VERIFY_FAILED" in result.output
    play("site.yml", "--limit", node.name, "--tags", "packages,prereqs", **options, **ROUTE)
    assert node.testinfra().exists("gcc")
    assert len(node.testinfra().file("/var/lib/npuops/packages").listdir()) == 2
    assert not node.calls("driver")
    assert node.address in (STATE / "logs/proxy.txt").read_text()
    write(node.root / "etc/apt/sources.list", sources)
    node.sh("rm -r /var/lib/npuops")


def test_a_broken_download_resumes_and_a_rerun_fetches_nothing(play, wishes, work):
    vendor_site.CUT.touch()
    assert "Run again; it resumes" in play("download.yml", ok=False, **wishes).output
    assert not (work / "bundle/manifest.json").exists()
    vendor_site.CUT.unlink()
    before = len(vendor_site.requests())
    # The folders lack a package that is asked for, and one that is two steps down a chain of dependencies.
    for path in [*work.glob("apt/ed_*"), *work.glob("apt/make_*"), *work.glob("dnf/ed-*"), *work.glob("dnf/make-*")]:
        path.rename(f"{path}.away")
    bundle = play("download.yml", **wishes).stats["npuops_bundle"]
    fetched = vendor_site.requests()[before:]
    assert [request["start"] > 0 for request in fetched if request["path"].endswith(".zip")] == [True, False]
    assert {name.partition("/")[0] for name in bundle["files"]} == {"packages", "charts", "collections", "images.txt"}
    images = (work / "bundle/images.txt").read_text().split()
    assert {
        VALIDATION_IMAGE,
        "registry.k8s.io/nfd/node-feature-discovery:v0.17.4",
        "hub.oepkgs.net/openfuyao/ascendhub/ascend-k8sdeviceplugin:v7.3.0",
    } <= set(images)
    assert play("download.yml", **wishes).changed == 0
    assert vendor_site.requests()[before:] == fetched


def test_images_are_saved_and_copied_to_the_sites_registry(lab, play, wishes, work):
    image = f"{vendor_site.REGISTRY}/vendor/check:1"
    archive = f"docker-archive:{container_image.archive()}:{container_image.SANDBOX_IMAGE}"
    assert lab.run(["skopeo", "copy", archive, f"docker://{image}"], {"SSL_CERT_FILE": pki.CA}).returncode == 0
    own = {"npu_bundle": str(work / "images"), "npu_operator_delivery": "none", "npu_download_os_packages": {}}
    play("download.yml", **wishes | own, npu_validation_image=image, npu_download_save_images="true")
    options = {"npu_bundle": own["npu_bundle"], "npu_image_registry": SITE_REGISTRY, "npu_ca_file": str(pki.CA)}
    with vendor_site.registry(lab, SITE_REGISTRY):
        assert [play("images.yml", **options).changed for _ in range(2)] == [1, 0]
        copied = lab.run(["skopeo", "inspect", f"docker://{SITE_REGISTRY}/vendor/check:1"], {"SSL_CERT_FILE": pki.CA})
    assert json.loads(copied.stdout)["Layers"]


def test_preflight_lists_exactly_the_os_packages_that_the_bundle_lacks(lab, play, wishes, work):
    with evidence.nothing_changes(lab):
        result = play(
            "site.yml",
            "--limit",
            "a910,duo",
            ok=False,
            npu_bundle=wishes["npu_bundle"],
            npu_operator_delivery="helm",
            npu_packages_source="online",
        )
    assert f"Found: the bundle's packages for {UBUNTU} lack make, ed." in result.problem("os-packages", "a910")
    assert f"Found: the bundle's packages for {EULER} lack make, ed." in result.problem("os-packages", "duo")
    for path in list(work.glob("*/*.away")):
        path.rename(path.with_suffix(""))
    assert len(play("download.yml", **wishes).stats["npuops_bundle"]["added"]) == 3


def test_the_bundle_is_carried_over_and_its_collections_install(lab, work, outside):
    outside.close()
    for name in ("packages", "apt", "dnf"):
        shutil.rmtree(mirror.FOLDER / name)
    (work / "bundle").rename(work / "carried")
    done = lab.run("ansible-galaxy collection install --offline --force -p collections carried/collections/*", cwd=work)
    assert done.returncode == 0, done.stderr
    assert (work / "collections/ansible_collections/kubernetes/core/plugins/modules/helm.py").exists()
    with tarfile.open(next(work.glob("carried/collections/npuops-*"))) as built:
        assert not {".venv", "build", "tests", "collections", "molecule"} & {member.name for member in built}
        assert not [member.name for member in built if member.issym()]


def test_a_truncated_and_an_altered_file_are_refused_by_name_before_any_change(lab, play, work, offline):
    (package,), chart = work.glob("carried/packages/*310p*"), work / "carried/charts/nfd_chart.tgz"
    originals = {path: path.read_bytes() for path in (package, chart)}
    package.write_bytes(originals[package][:1000])
    chart.write_bytes(originals[chart][::-1])
    with evidence.nothing_changes(lab):
        output = play("npuops.provision.site", ok=False, **offline).output
        assert (
            f"{package} has 1000 of"
            in play("npuops.provision.mirror", ok=False, npu_mirror_host="cpu", **offline).output
        )
    assert f"{package} has 1000 of its {len(originals[package])} bytes" in output
    assert f"{chart} was altered" in output
    for path, content in originals.items():
        path.write_bytes(content)


def test_the_installed_collection_provisions_from_nginx_and_by_pushing(lab, play, offline):
    cpu = lab.node("cpu")
    assert play("npuops.provision.mirror", npu_mirror_host="cpu", **offline).changed
    assert play("npuops.provision.mirror", npu_mirror_host="cpu", **offline).changed == 0
    play.host_vars = {name: {"npu_mirror_host": "cpu"} for name in ("a910", "a910-2")}
    result = play("npuops.provision.site", npu_driver_owner="host", **offline)
    assert result.statuses == {"cpu": "no card", "a910": "ready", "a910-2": "ready", "duo": "ready"}
    served = [line.split()[0] for line in cpu.sh("journalctl -t npuops_mirror -o cat").splitlines() if "910b" in line]
    assert sorted(served) == [lab.node("a910").address, lab.node("a910-2").address]
    sha256, path = cpu.sh("sha256sum /var/lib/npuops-mirror/*310p*").split()
    name, fetch = path.rpartition("/")[2], "python3 -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])'"
    for place, refused in ((f"{sha256}/{name}", False), (name, True), (f"{'0' * 64}/{name}", True), ("", True)):
        said = cpu.sh(f"{fetch} http://{cpu.address}:8780/{place} 2>&1", check=False).strip()
        assert said.endswith("404: Not Found") if refused else said == ""
    assert cpu.sh("systemctl is-active nginx npuops-mirror", check=False).split() == ["inactive", "active"]
    assert "nginx" not in lab.node("duo").sh("rpm -qa")
    with evidence.nothing_changes(lab):
        assert play("npuops.provision.site", **offline).changed == 0


def test_the_mirror_can_be_removed(lab, play, offline):
    play("npuops.provision.mirror", npu_mirror_host="cpu", npu_mirror_state="absent", **offline)
    assert lab.node("cpu").sh("ls -d /var/lib/npuops* /etc/npuops* /run/npuops*", check=False) == ""
