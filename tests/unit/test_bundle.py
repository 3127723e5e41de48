import hashlib
import json
import os
import urllib.request

import pytest

from plugins.module_utils.base import transport
from plugins.module_utils.system import mirror
from plugins.plugin_utils.adapter.extensions import SECTIONS
from plugins.plugin_utils.config import inputs
from plugins.plugin_utils.config.run import EVERYTHING, Run
from plugins.plugin_utils.core import datafile
from plugins.plugin_utils.core.errors import InputError, ProvisionError
from plugins.plugin_utils.features.awx import definitions as awx
from plugins.plugin_utils.features.bundle import contents, fetching, manifest, use
from plugins.plugin_utils.planner import tags
from plugins.plugin_utils.releases.catalog import Release
from plugins.plugin_utils.steps.packages import place_of
from plugins.plugin_utils.vendors.ascend.releases import AscendCatalog
from plugins.plugin_utils.vendors.ascend.settings import AscendFleetSettings
from plugins.plugin_utils.vendors.cambricon.settings import CambriconSettings
from tests.unit.builders import settings_of

SECRETS = frozenset(name for section in SECTIONS for name in section.SECRETS)
MLU_PACKAGE = "cambricon-mlu-driver-ubuntu20.04-dkms_5.10.29_arm64.deb"

# Format 1, as download.yml writes it. Every later release must open it.
FORMAT_1 = {
    "format": 1,
    "files": {
        "packages/d.zip": {"sha256": hashlib.sha256(b"driver").hexdigest(), "size": 6, "origin": "x"},
        "charts/z.zip": {"sha256": hashlib.sha256(b"chart").hexdigest(), "size": 5, "origin": "x"},
    },
    "releases": [{"kind": "driver", "chip": "910b", "arch": "aarch64", "version": "25.2.0", "package": "d.zip"}],
    "mlu_packages": [],
    "charts": {"mindcluster_package": "charts/z.zip"},
    "operator_uploads": [],
    "os_packages": {},
    "images": {"docker.io/library/x:1": ""},
}


@pytest.fixture
def bundle(tmp_path):
    for name, content in {
        "packages/d.zip": "driver",
        "charts/z.zip": "chart",
        "manifest.json": json.dumps(FORMAT_1),
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    return tmp_path


def no_address(host):
    return ""


def test_a_bundle_replaces_the_inventorys_releases_and_charts(bundle):
    settings = use.applied(settings_of(npu_bundle=str(bundle), npu_mindcluster_package="/gone.zip"), no_address)
    fleet, catalog = settings.of(AscendFleetSettings), AscendCatalog.of(settings)
    assert (settings.packages_source, fleet.mindcluster_package) == ("controller", f"{bundle}/charts/z.zip")
    assert fleet.mindcluster_sha256 == hashlib.sha256(b"chart").hexdigest()
    assert catalog.select("910b", "aarch64").version == "25.2.0"
    with pytest.raises(InputError, match=r"add it with download\.yml"):
        catalog.select("910b", "aarch64", "25.5.0")


def test_a_manifest_is_written_as_it_was_read(bundle):
    assert json.loads(manifest.load(str(bundle)).text()) == FORMAT_1


def test_a_check_names_the_damage_and_knows_each_file(bundle):
    problems, probes = use.check(str(bundle))
    assert (problems, probes[f"{bundle}/packages/d.zip"].sha256) == ([], hashlib.sha256(b"driver").hexdigest())
    (bundle / "packages/d.zip").write_text("drive")
    assert [problem.found for problem in use.check(str(bundle))[0]] == [f"{bundle}/packages/d.zip has 5 of its 6 bytes"]


def test_mlu_packages_come_back_from_a_bundle_without_their_url(bundle):
    given = [{"url": f"https://files.test/{MLU_PACKAGE}", "sha256": "a" * 64}]
    shares = contents.by_manifest_key(settings_of(npu_download_chips="MLU370", npu_mlu_packages=given))
    assert shares["releases"].packages == []
    (bundle / "manifest.json").write_text(json.dumps(FORMAT_1 | {"mlu_packages": shares["mlu_packages"].record}))
    [held] = use.applied(settings_of(npu_bundle=str(bundle)), no_address).of(CambriconSettings).mlu_packages
    assert (held.package, held.version, held.arch, held.url) == (MLU_PACKAGE, "5.10.29", "aarch64", "")


def test_the_mirror_is_reached_without_the_proxy(bundle):
    given = settings_of(npu_bundle=str(bundle), npu_mirror_host="m")
    settings = use.applied(given, {"m": "fd00::1"}.get)
    assert (settings.packages_source, settings.no_proxy) == ("http://[fd00::1]:8780", ["fd00::1"])
    with pytest.raises(InputError, match="m is not in the inventory"):
        use.applied(given, no_address)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (json.dumps(FORMAT_1)[:99], "truncated or altered"),
        (json.dumps(FORMAT_1 | {"format": 2}), "newer"),
        (json.dumps(FORMAT_1 | {"files": FORMAT_1["files"] | {"../x": {"sha256": "0", "size": 1}}}), "outside"),
        (json.dumps(FORMAT_1 | {"charts": {"nfd_chart": "/etc/x"}}), "outside"),
        (json.dumps(FORMAT_1 | {"charts": {"kubeconfig": "charts/z.zip"}}), "altered"),
        (json.dumps(FORMAT_1 | {"files": {"charts/z.zip": {}}}), "altered"),
        ("[]", "altered"),
    ],
)
def test_a_bad_manifest_is_named(bundle, text, said):
    (bundle / "manifest.json").write_text(text)
    with pytest.raises(InputError, match=rf"manifest\.json .*{said}"):
        manifest.load(str(bundle))


def test_a_wrong_file_is_never_kept_and_a_stale_part_is_dropped(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target.zip"
    source.write_text("new")
    with pytest.raises(ProvisionError, match=r"target\.zip has sha256"):
        fetching.fetch(str(source), target, "0" * 64)
    assert list(tmp_path.iterdir()) == [source]
    (tmp_path / "target.zip.partial").write_text("old")
    fetching.fetch(str(source), target, hashlib.sha256(b"new").hexdigest())
    assert target.read_text() == "new"


def test_a_package_may_be_larger_than_a_manifest(tmp_path):
    content = bytes(manifest.MAX_BYTES + 1)
    (tmp_path / "source").write_bytes(content)
    fetching.fetch(str(tmp_path / "source"), tmp_path / "target.zip", hashlib.sha256(content).hexdigest())
    assert (tmp_path / "target.zip").stat().st_size == len(content)


def test_the_contents_follow_the_chips_architectures_and_versions():
    asked = {"npu_download_chips": [910, "310P"], "npu_download_versions": "25.5.0,25.2.0"}
    kinds = [(item.kind, item.chip) for item in contents.by_manifest_key(settings_of(**asked))["releases"].packages]
    assert [kinds.count(kind) for kind in (("driver", "910"), ("driver", "310p"), ("runtime", ""))] == [4, 4, 2]
    with pytest.raises(InputError, match="npu_mlu_packages"):
        contents.by_manifest_key(settings_of(npu_download_chips="mlu370"))


def test_a_proxys_login_comes_from_netrc_and_the_environment_is_put_back(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine proxy.test login me password p@ss\ndefault login other password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    before = dict(os.environ)
    with transport.through({"proxy": "http://proxy.test:3128", "no_proxy": ["mirror.test"]}):
        assert urllib.request.getproxies()["https"] == "http://me:p%40ss@proxy.test:3128"
        assert urllib.request.proxy_bypass("mirror.test")
    with transport.through({"proxy": "http://stranger.test:3128"}):
        assert "secret" not in os.environ["https_proxy"]
    assert os.environ == before


def test_a_file_without_a_certificate_is_named(tmp_path):
    (tmp_path / "ca.cer").write_bytes(b"\x30\x82\xff")
    with pytest.raises(InputError, match=r"npu_ca_file: .*ca\.cer gives no PEM"):
        settings_of(npu_ca_file=str(tmp_path / "ca.cer"))


@pytest.mark.parametrize("name", sorted(inputs.specs()))
def test_any_variable_makes_a_question_whose_answers_we_accept(name):
    question = awx.question(name, SECRETS)
    assert "default" not in question
    assert (question["type"] == "password") is (name in SECRETS)
    for choice in question.get("choices", []):
        assert settings_of(**{name: choice}).fill(f"{{{name[4:]}}}") in (choice, str(choice == "true"))


def test_each_template_names_a_playbook_and_variables_that_exist():
    for template in datafile.load(awx.__file__, "awx")["templates"].values():
        assert (inputs.ROLES.parent / template["playbook"]).is_file()
        assert set(template["survey"]) <= inputs.specs().keys()


@pytest.mark.parametrize(
    ("wanted", "skipped", "parts"),
    [
        (["all"], [], EVERYTHING),
        (["npu"], [], EVERYTHING),
        (["other"], [], set()),
        (["labels", "verify"], [], {"labels", "verify"}),
        (["driver"], ["prereqs"], {"driver", "mode", "reboot"}),
        (["all"], ["operator"], EVERYTHING - {"operator", "plugin", "verify"}),
    ],
)
def test_tags_choose_the_parts(wanted, skipped, parts):
    assert tags.narrowed(Run(), wanted, skipped, ["always", "npu"]).tags == parts


def test_the_mirror_serves_a_package_only_where_its_hash_is_known():
    release, given = Release("driver", "", "", "", package="d.zip", sha256="a" * 64), {"npu_mirror_host": "m"}
    _, url = place_of(use.applied(settings_of(**given), {"m": "10.0.0.1"}.get), release)
    config = mirror.configuration(8780, {"d.zip": release.sha256, "x; autoindex on": "b" * 64})
    assert [line.strip() for line in config.splitlines() if "location" in line or "root" in line] == [
        "location / { return 404; }",
        f"location = /{release.sha256}/d.zip {{ alias /var/lib/npuops-mirror/d.zip; }}",
    ]
    assert url == f"http://10.0.0.1:8780/{release.sha256}/d.zip"
    building = settings_of(npu_packages_source="https://files.test", **given)
    assert contents.source_of(building, release) == "https://files.test/d.zip"
