import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils.engines.edit import spliced
from plugins.plugin_utils.core.errors import ProvisionError
from plugins.plugin_utils.engines.change import Trial
from plugins.plugin_utils.engines.configure import add_handler, has_handler
from plugins.plugin_utils.engines.edit import Engine
from plugins.plugin_utils.vendors.ascend.facts import HANDLER

# A strict parser that the code under test does not use.
tomllib = pytest.importorskip("tomllib")

BINARY = "/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime"
V2, V3 = "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"
S2, S3 = f'plugins."{V2}".containerd', f"plugins.'{V3}'.containerd"
SHIM = "io.containerd.runc.v2"


def runc(section, name="runc", options="SystemdCgroup = true"):
    return (
        f'[{section}.runtimes.{name}]\n  runtime_type = "{SHIM}"  # shim\n'
        f"[{section}.runtimes.{name}.options]\n  {options}\n"
    )


def default(section, name):
    return f'[{section}]\n  default_runtime_name = "{name}"\n'


def engine(text, kind="containerd", **more):
    basics = {"kind": kind, "version": "", "path": "/etc/e/config.toml", "text": text}
    return Engine(**{**basics, "effective": "", "templates": {}, **more})


def section(text, plugin=V2):
    return tomllib.loads(text)["plugins"][plugin]["containerd"]


def only_added_to(old, new):
    remaining = iter(new)
    return all(character in remaining for character in old)


LAYOUTS = {
    "tables": (V2, f"# mine\nversion = 2\n[{S2}]\n  snapshotter = 'zfs'\n{runc(S2)}"),
    "implicit parent": (V2, f"version = 2\n{runc(S2)}"),
    "out of order": (V2, f"version = 2\n{runc(S2)}[debug]\nlevel='info'\n[plugins.\"{V2}\".cni]\nbin_dir='/b'"),
    "version 3": (V3, f"version = 3\n{runc(S3)}"),
    "version 1": ("cri", runc("plugins.cri.containerd")),
    "crlf": (V2, f"version = 2\n[{S2}]\n{runc(S2)}".replace("\n", "\r\n")),
    "options only": (V2, f"version = 2\n[{S2}.runtimes.runc.options]\nSystemdCgroup = true\n"),
    "dotted": (
        V2,
        f'version = 2\n[plugins."{V2}"]\ncontainerd.runtimes.runc.runtime_type = "{SHIM}"\n'
        "containerd.runtimes.runc.options.SystemdCgroup = true\n",
    ),
    "inline runtimes": (
        V2,
        f'version = 2\n[{S2}]\nruntimes = {{runc = {{runtime_type = "{SHIM}", options = {{SystemdCgroup = true}}}}}}\n',
    ),
    "inline section": (
        V2,
        f'version = 2\n[plugins."{V2}"]\n'
        "containerd = { runtimes = { runc = { options = { SystemdCgroup = true } } } } # c\n",
    ),
    "header in a string": (V2, f"version = 2\nroot = '''\n[{S2}]\n'''\nx = [\n  ['a'],\n]\n{runc(S2)}"),
}


@pytest.mark.parametrize(("plugin", "text"), LAYOUTS.values(), ids=LAYOUTS)
def test_containerd_gets_a_default_handler_that_inherits_from_runc(plugin, text):
    edit = add_handler(engine(text), HANDLER)

    result = section(edit.text, plugin)
    assert result["default_runtime_name"] == "ascend"
    assert result["runtimes"] == {
        "runc": {"runtime_type": SHIM, "options": {"SystemdCgroup": True}},
        "ascend": {"runtime_type": SHIM, "options": {"SystemdCgroup": True, "BinaryName": BINARY}},
    }
    assert (edit.changed, edit.note, edit.preview) == (True, "", edit.text)
    assert only_added_to(text, edit.text)
    assert edit.text.count("\r") in (0, edit.text.count("\n"))
    assert not has_handler(engine(text), HANDLER)
    assert has_handler(engine(edit.text), HANDLER)


@given(
    st.permutations(
        [
            f"[{S2}]\n# why\nsnapshotter = 'zfs'\n",
            f'[{S2}.runtimes.runc]\nruntime_type = "{SHIM}"\npod_annotations = [\n "a", # b\n]\n',
            f"[{S2}.runtimes.runc.options]\n\tSystemdCgroup=true\n",
            f"[{S2}.runtimes.kata]\nruntime_type = 'k'\n",
            f'[plugins."{V2}".registry.mirrors."docker.io"]\nendpoint = ["x"]\n',
            "[debug]\n\n\nlevel = 'info' # loud\n",
        ]
    ),
    st.integers(0, 6),
)
def test_any_order_of_tables_keeps_its_lines_and_settles_in_one_pass(tables, count):
    text = "version = 2\n" + "".join(tables[:count])
    edited = add_handler(engine(text), HANDLER).text

    assert only_added_to(text.splitlines(), edited.splitlines())
    runtimes = section(edited)["runtimes"]
    model = runtimes.get("runc", {"runtime_type": SHIM})
    assert runtimes["ascend"] == {**model, "options": {**model.get("options", {}), "BinaryName": BINARY}}
    assert add_handler(engine(edited), HANDLER).text == edited


def test_an_explicit_runc_default_is_replaced_in_place():
    text = f'version = 2\n[{S2}]\n\tdefault_runtime_name  =  "runc"  # stock\n{runc(S2)}'
    assert add_handler(engine(text), HANDLER).text.startswith(text.replace('"runc"', '"ascend"'))


@pytest.mark.parametrize("text", [None, "", "# nothing yet", "root = '/data'\n[debug]\nlevel = 'info'\n"])
@pytest.mark.parametrize(("version", "number", "plugin"), [("containerd 1.6.20~ds1", 2, V2), ("v2.1.4", 3, V3)])
def test_a_file_without_plugins_gets_a_version_and_keeps_runc(text, version, number, plugin):
    keys = S2 if number == 2 else S3
    effective = f"version = {number}\n" + runc(keys, options="SystemdCgroup = true\n  CriuPath = ''")
    edited = add_handler(engine(text, version=version, effective=effective), HANDLER).text

    assert tomllib.loads(edited)["version"] == number
    runtimes = section(edited, plugin)["runtimes"]
    assert runtimes["runc"] == {"runtime_type": SHIM, "options": {"SystemdCgroup": True}}
    assert runtimes["ascend"]["options"] == {"SystemdCgroup": True, "BinaryName": BINARY}


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (default(S2, "nvidia") + runc(S2) + runc(S2, "nvidia"), "nvidia"),
        (runc(S2, options="BinaryName = '/usr/bin/nvidia-container-runtime'"), "nvidia-container-runtime"),
        (f"[{S2}.default_runtime]\nruntime_type = 'kata'\n", "default_runtime table"),
    ],
)
def test_somebody_elses_default_is_kept(text, kept):
    edit = add_handler(engine("version = 2\n" + text), HANDLER)
    assert section(edit.text).get("default_runtime_name") != "ascend"
    assert section(edit.text)["runtimes"]["ascend"]["options"]["BinaryName"] == BINARY
    assert kept in edit.note
    assert "runtimeClassName" in edit.note
    assert has_handler(engine(edit.text), HANDLER)


def test_an_existing_handler_keeps_its_options_and_follows_the_cgroup_driver():
    own = f"BinaryName = '{BINARY}'\nRoot = '/own'\nSystemdCgroup = false"
    text = "version = 2\n" + runc(S2, options="SystemdCgroup = true\nRoot = '/r'") + runc(S2, "ascend", own)
    options = section(add_handler(engine(text), HANDLER).text)["runtimes"]["ascend"]["options"]
    assert options == {"BinaryName": BINARY, "Root": "/own", "SystemdCgroup": True}


def test_the_retired_shim_is_not_inherited():
    text = "version = 2\n" + runc(S2).replace(SHIM, "io.containerd.runtime.v1.linux")
    assert section(add_handler(engine(text), HANDLER).text)["runtimes"]["ascend"]["runtime_type"] == SHIM


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('disabled_plugins = ["cri"]\n', "turns the CRI plugin off"),
        (runc(S2), "no version line"),
        ("version = 9\n", "version = 9"),
        (f'version = 2\n[plugins."{V2}"]\nsystemd_cgroup = true\n', "systemd_cgroup"),
        ("version = 2\n" + runc(S2, "ascend", "BinaryName = '/opt/x'"), "runs /opt/x"),
        ("version = 2\n\n# c\nroot = /data\nstate = 's'\n", "/etc/e/config.toml is not valid TOML at line 4"),
        ("version = 2\n[a]\nb = 1\n[c]\n[a]\nd = 1\n\n\n", "at line 5"),
        ("version = 2\n[a]\nb = 1\nb = 2\n", "at line 4"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(ProvisionError, match=message):
        add_handler(engine(text), HANDLER)
    assert not has_handler(engine(text), HANDLER)


def test_containerd_1_does_not_read_version_3():
    with pytest.raises(ProvisionError, match="written for containerd 2"):
        add_handler(engine("version = 3\n", version="containerd 1.7.27"), HANDLER)


IMPORTING = "version = 2\nimports = ['/etc/e/conf.d/*.toml']\n"


def test_imports_that_leave_the_runtimes_alone_are_fine():
    effective = "version = 2\n" + default(S2, "runc") + runc(S2)
    assert add_handler(engine(IMPORTING + runc(S2), effective=effective), HANDLER).changed


def test_an_import_replaces_the_section_in_containerd_1_and_is_merged_in_2():
    effective = "version = 2\n" + default(S2, "runc") + runc(S2) + runc(S2, "kata")
    with pytest.raises(ProvisionError, match=r"imports /etc/e/conf\.d"):
        add_handler(engine(IMPORTING, effective=effective), HANDLER)
    edit = add_handler(engine(IMPORTING, effective=effective, version="v2.1.4"), HANDLER)
    assert section(edit.text)["runtimes"]["ascend"]["options"]["SystemdCgroup"] is True


@pytest.mark.parametrize("version", ["1.7.27", "2.1.4"])
def test_an_edit_that_an_import_cancels_is_not_taken_for_done(version):
    edited = add_handler(engine(IMPORTING), HANDLER).text
    effective = "version = 2\n" + default(S2, "runc") + runc(S2, options="SystemdCgroup = false")
    with pytest.raises(ProvisionError, match="would override"):
        add_handler(engine(edited, effective=effective, version=version), HANDLER)


def test_a_handler_from_an_import_counts():
    effective = "version = 2\n" + default(S2, "ascend") + runc(S2, "ascend", f"BinaryName = '{BINARY}'")
    assert has_handler(engine(IMPORTING, effective=effective), HANDLER)


@pytest.mark.parametrize(
    "text",
    [
        None,
        " \n",
        "{}",
        '{"log-opts":{"runtimes":"}"},"runtimes":{}}',
        '{\r\n\t"runtimes": {"kata": {"path": "k"}},\r\n\t"mtu": 1.50e3, "x": "\\u00e9 é"\r\n}\r\n',
    ],
)
def test_docker(text):
    edit = add_handler(engine(text, "docker"), HANDLER)

    before = json.loads(text) if text and text.strip() else {}
    runtimes = {**before.get("runtimes", {}), "ascend": {"path": BINARY}}
    assert json.loads(edit.text) == {**before, "runtimes": runtimes, "default-runtime": "ascend"}
    assert only_added_to((text or "").strip(), edit.text)
    assert has_handler(engine(edit.text, "docker"), HANDLER)


@pytest.mark.parametrize(("name", "result"), [("runc", "ascend"), ("nvidia", "nvidia")])
def test_dockers_default(name, result):
    edit = add_handler(engine(json.dumps({"default-runtime": name}), "docker"), HANDLER)
    assert json.loads(edit.text)["default-runtime"] == result
    assert ("--runtime=ascend" in edit.note) == (result != "ascend")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": 1\n"b": 2}', "config.toml is not valid JSON at line 3"),
        ("[]", "JSON object"),
        ('{"runtimes": {"ascend": {"path": "/opt/x"}}}', "runs /opt/x"),
    ],
)
def test_docker_refusals(text, message):
    with pytest.raises(ProvisionError, match=message):
        add_handler(engine(text, "docker"), HANDLER)


BASE = '{{ template "base" . }}\n'
RENDERED_2 = f"version = 2\n[{S2}]\n  snapshotter = 'overlayfs'\n{runc(S2)}"
RENDERED_3 = f"version = 3\n{runc(S3)}"
K3S_1, K3S_2 = "containerd v1.7.23-k3s2", "containerd v2.0.4-k3s2"


@pytest.mark.parametrize(
    ("rendered", "version", "templates", "name"),
    [
        (RENDERED_3, K3S_2, {}, "config-v3.toml.tmpl"),
        (RENDERED_3, "", {"config.toml.tmpl": BASE, "config-v3.toml.tmpl": BASE + "# mine"}, "config-v3.toml.tmpl"),
        (RENDERED_2, K3S_1, {}, "config.toml.tmpl"),
        (RENDERED_2, K3S_1, {"config-v3.toml.tmpl": BASE}, "config.toml.tmpl"),
        (RENDERED_2, K3S_2, {"config.toml.tmpl": "# mine\r\n" + BASE.strip()}, "config.toml.tmpl"),
    ],
)
def test_k3s_extends_the_template_that_it_reads(rendered, version, templates, name):
    edit = add_handler(engine(rendered, "k3s", version=version, templates=templates), HANDLER)

    assert edit.path == f"/etc/e/{name}"
    assert edit.text.startswith(templates.get(name, BASE))
    assert "SystemdCgroup = {{ .SystemdCgroup }}" in edit.text
    assert "runtimes.runc" not in edit.text
    ascend = section(edit.preview, V3 if "v3" in name else V2)["runtimes"]["ascend"]
    assert ascend["options"] == {"SystemdCgroup": True, "BinaryName": BINARY}
    written = {"version": version, "templates": {**templates, name: edit.text}}
    assert not add_handler(engine(rendered, "k3s", **written), HANDLER).changed
    assert not has_handler(engine(rendered, "k3s", **written), HANDLER)
    assert has_handler(engine(edit.preview, "k3s", **written), HANDLER)


def test_k3s_default_by_generation():
    new = add_handler(engine(RENDERED_3, "rke2", version=K3S_2), HANDLER)
    assert (section(new.preview, V3)["default_runtime_name"], new.note) == ("ascend", "")
    assert "{{ if not .NodeConfig.DefaultRuntime }}" in new.text

    old = add_handler(engine(RENDERED_2, "k3s", version=K3S_1), HANDLER)
    assert section(old.preview)["default_runtime"]["options"]["BinaryName"] == BINARY
    assert "when an upgrade of k3s brings containerd 2" in old.note


def test_k3s_gets_its_default_back_after_an_upgrade_to_containerd_2():
    old = add_handler(engine(RENDERED_2, "k3s", version=K3S_1), HANDLER)
    upgraded = engine(old.preview, "k3s", version=K3S_2, templates={"config.toml.tmpl": old.text})
    assert not has_handler(upgraded, HANDLER)
    edit = add_handler(upgraded, HANDLER)
    assert (edit.path, edit.note) == ("/etc/e/config-v3.toml.tmpl", "")
    assert section(edit.preview, V3)["default_runtime_name"] == "ascend"
    templates = {"config.toml.tmpl": old.text, "config-v3.toml.tmpl": edit.text}
    assert has_handler(engine(edit.preview, "k3s", version=K3S_2, templates=templates), HANDLER)


def test_k3s_keeps_an_older_template_that_has_the_users_own_settings():
    old = add_handler(engine(RENDERED_2, "k3s", version=K3S_1), HANDLER)
    upgraded = engine(old.preview, "k3s", version=K3S_2, templates={"config.toml.tmpl": old.text + "[debug]\n"})
    edit = add_handler(upgraded, HANDLER)
    assert edit.path == "/etc/e/config.toml.tmpl"
    assert "default_runtime" not in edit.text
    assert "runtimeClassName" in edit.note


def test_k3s_keeps_a_chosen_default():
    edit = add_handler(engine(RENDERED_3 + default(S3, "nvidia"), "k3s", version=K3S_2), HANDLER)
    assert "default_runtime" not in edit.text
    assert "stays nvidia" in edit.note


def test_a_complete_template_keeps_its_fixed_cgroup_driver():
    edit = add_handler(engine(RENDERED_3, "k3s", templates={"config-v3.toml.tmpl": RENDERED_3}), HANDLER)
    assert edit.text == edit.preview


@pytest.mark.parametrize(
    ("reported", "message"),
    [
        (engine(None, "k3s"), "Start k3s once"),
        (engine(RENDERED_2, "k3s", version="containerd v1.6.8-k3s1"), "too old"),
        (engine(RENDERED_3 + runc(S3, "ascend", "BinaryName = '/opt/x'"), "k3s"), "runs /opt/x"),
        (
            engine(RENDERED_2, "k3s", templates={"config.toml.tmpl": "# BEGIN npuops.provision: Ascend runtime\n"}),
            "END",
        ),
        (engine("", "crio"), "crio is not supported"),
    ],
)
def test_other_refusals(reported, message):
    with pytest.raises(ProvisionError, match=message):
        add_handler(reported, HANDLER)


LOWER_CASE = "version = 2\n" + runc(S2, options="systemdCgroup = true\nbinaryName = '/usr/local/bin/runc'")
# containerd 2 shows its blank defaults beside the file's spelling.
BOTH_CASES = "BinaryName = ''\nSystemdCgroup = false\nbinaryName = '/usr/local/bin/runc'\nsystemdCgroup = true"


@pytest.mark.parametrize("effective", ["", "version = 3\n" + runc(S3, options=BOTH_CASES)])
def test_options_in_lower_case_are_inherited_once(effective):
    edited = add_handler(engine(LOWER_CASE, effective=effective), HANDLER).text
    assert edited.startswith(LOWER_CASE)
    assert section(edited)["runtimes"]["ascend"]["options"] == {"BinaryName": BINARY, "SystemdCgroup": True}
    assert has_handler(engine(edited, effective=effective), HANDLER)


def test_a_handler_that_an_earlier_release_gave_two_binaries_is_repaired():
    ours = f"systemdCgroup = true\nbinaryName = '/usr/local/bin/runc'\nBinaryName = '{BINARY}'"
    text = LOWER_CASE + default(S2, "ascend") + runc(S2, "ascend", ours)
    edit = add_handler(engine(text, effective=text), HANDLER)
    assert edit.changed
    assert section(edit.text)["runtimes"]["ascend"]["options"] == {"BinaryName": BINARY, "systemdCgroup": True}


def test_the_users_own_handler_keeps_its_spelling():
    text = LOWER_CASE + runc(S2, "ascend", f"binaryName = '{BINARY}'\nsystemdCgroup = false")
    options = section(add_handler(engine(text), HANDLER).text)["runtimes"]["ascend"]["options"]
    assert options == {"binaryName": BINARY, "systemdCgroup": True}


@pytest.mark.parametrize("name", ["/etc/e/config.toml", "config.toml"])
def test_a_file_that_imports_itself_imports_nothing(name):
    text = f"version = 2\nimports = ['{name}']\n{runc(S2)}"
    edit = add_handler(engine(text, effective=f"version = 2\n{runc(S2, 'other')}", version="1.7.27"), HANDLER)
    assert section(edit.text)["default_runtime_name"] == "ascend"


@pytest.mark.parametrize(
    ("flags", "keys", "kept"),
    [
        ({"default-runtime": ["runc"]}, ["runtimes"], "runc"),
        ({"add-runtime": [f"ascend={BINARY}"]}, [], "runc"),
        ({"add-runtime": ["a=/a", f"ascend={BINARY}"], "default-runtime": ["ascend"]}, [], ""),
    ],
)
def test_dockers_file_gets_no_setting_that_a_flag_has(flags, keys, kept):
    edit = add_handler(engine("{}", "docker", flags=flags), HANDLER)
    assert list(json.loads(edit.text)) == keys
    assert f"stays {kept}" in edit.note if kept else not edit.note


@pytest.mark.parametrize(("value", "message"), [("nvidia=/n", "runs with --add-runtime"), ("ascend=/x", "runs /x")])
def test_dockers_flags_that_leave_no_way(value, message):
    with pytest.raises(ProvisionError, match=message):
        add_handler(engine("{}", "docker", flags={"add-runtime": [value]}), HANDLER)


@pytest.mark.parametrize(
    "reported",
    [
        *(engine(f"{text}\n# hunter2\n") for _, text in LAYOUTS.values()),
        engine('{"runtimes":{"a":{}},"proxies":{"http-proxy":"http://me:hunter2@p"},"mtu":1}', "docker"),
        engine(None, "docker"),
        engine(f"{RENDERED_3}# hunter2", "k3s"),
    ],
)
def test_a_trial_makes_the_edit_and_holds_nothing_else_of_the_file(reported):
    edit = add_handler(reported, HANDLER)
    trial = asdict(Trial.of(reported, HANDLER, edit))
    assert spliced(reported.text or "", trial["splices"]) == edit.preview
    assert "hunter2" not in repr(trial)
