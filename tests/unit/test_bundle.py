import hashlib
import json
import os
import urllib.request

import pytest

from plugins.module_utils.base import transport
from plugins.plugin_utils import awx, datafile, inputs
from plugins.plugin_utils.bundle import contents, fetching, manifest, use
from plugins.plugin_utils.errors import InputError, ProvisionError
from plugins.plugin_utils.plan import tags
from plugins.plugin_utils.plan.context import EVERYTHING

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


def test_a_bundle_replaces_the_inventorys_releases_and_charts(bundle):
    settings, catalog = use.applied(
        inputs.parse({"npu_bundle": str(bundle), "npu_mindcluster_package": "/gone.zip"}), ""
    )
    assert (settings.packages_source, settings.fleet.mindcluster_package) == ("controller", f"{bundle}/charts/z.zip")
    assert catalog.select("910b", "aarch64").version == "25.2.0"
    with pytest.raises(InputError, match=r"add it with download\.yml"):
        catalog.select("910b", "aarch64", "25.5.0")
    assert manifest.damage(str(bundle), manifest.load(str(bundle))) == []


def test_the_mirror_is_reached_without_the_proxy(bundle):
    settings, _ = use.applied(inputs.parse({"npu_bundle": str(bundle)}), "fd00::1")
    assert (settings.packages_source, settings.no_proxy) == ("http://[fd00::1]:8780", ["fd00::1"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (json.dumps(FORMAT_1)[:99], "truncated or altered"),
        (json.dumps(FORMAT_1 | {"format": 2}), "newer"),
        (json.dumps(FORMAT_1 | {"files": {"../x": {}}}), "outside"),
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


def test_the_contents_follow_the_chips_architectures_and_versions():
    asked = {"npu_download_chips": [910, "310P"], "npu_download_versions": "25.5.0,25.2.0"}
    kinds = [(item.kind, item.chip) for item in contents.releases(inputs.parse(asked))]
    assert [kinds.count(kind) for kind in (("driver", "910"), ("driver", "310p"), ("runtime", ""))] == [4, 4, 2]
    with pytest.raises(InputError, match="npu_mlu_packages"):
        contents.mlu_releases(inputs.parse({"npu_download_chips": "mlu370"}))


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
        inputs.parse({"npu_ca_file": str(tmp_path / "ca.cer")})


@pytest.mark.parametrize("name", sorted(inputs.specs()))
def test_any_variable_makes_a_question_whose_answers_we_accept(name):
    question = awx.question(name)
    assert "default" not in question
    assert (question["type"] == "password") is (name in inputs.SECRETS)
    for choice in question.get("choices", []):
        assert inputs.parse_one(name, choice) in (choice, choice == "true")


def test_each_template_names_a_playbook_and_variables_that_exist():
    for template in datafile.load("awx")["templates"].values():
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
        (["all"], ["operator"], EVERYTHING - {"operator", "mlu_plugin", "verify"}),
    ],
)
def test_tags_choose_the_parts(wanted, skipped, parts):
    assert EVERYTHING - tags.left_out("site", wanted, skipped, ["always", "npu"]) == parts
