import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils import inputs
from plugins.plugin_utils.errors import InputError
from plugins.plugin_utils.monitoring import dashboards
from plugins.plugin_utils.plan import monitoring
from plugins.plugin_utils.plan.context import Run
from tests.unit.builders import cluster, codes, workload

APIS = dict.fromkeys(("ServiceMonitor", "PrometheusRule"), "monitoring.coreos.com/v1")
EXPORTER = workload("npu-exporter", "npu", pod_labels={"app": "npu-exporter"})


def item(kind, name, namespace="npu", labels=None, **spec):
    return {"kind": kind, "metadata": {"name": name, "namespace": namespace, "labels": labels or {}}, "spec": spec}


def plan(*objects, **variables):
    kinds = {each["kind"]: [other for other in objects if other["kind"] == each["kind"]] for each in objects}
    state = cluster(apis=APIS, workloads=[EXPORTER], monitoring=kinds, platform={})
    return monitoring.plan(inputs.parse(variables).fleet, state, Run())


def written(result):
    return {each["kind"]: each for each in result.steps["monitoring"].arguments["write"]}


THEIRS = (
    item("Service", "vendor", labels={"app": "svc"}, selector={"app": "npu-exporter"}),
    item(
        "ServiceMonitor",
        "vendor",
        "monitoring",
        selector={"matchLabels": {"app": "svc"}},
        namespaceSelector={"any": True},
    ),
)


def test_an_operators_own_scraping_is_left_alone_and_the_rules_follow_its_job():
    objects = written(plan(*THEIRS))
    assert objects.keys() == {"PrometheusRule", "ConfigMap"}
    assert 'up{job=~"vendor"}' in objects["PrometheusRule"]["spec"]["groups"][0]["rules"][-1]["expr"]


def test_ours_goes_when_the_operators_own_appears():
    ours = written(plan()).values()
    assert not plan(*ours).steps
    removed = plan(*ours, *THEIRS).steps["monitoring"].arguments["remove"]
    assert [each["kind"] for each in removed] == ["Service", "ServiceMonitor"]


def test_a_monitor_for_another_namespace_does_not_count():
    elsewhere = item("ServiceMonitor", "vendor", "monitoring", selector={"matchLabels": {"app": "svc"}})
    assert "ServiceMonitor" in written(plan(THEIRS[0], elsewhere))


def test_pods_that_no_policy_isolates_get_none():
    assert "NetworkPolicy" not in written(plan(item("NetworkPolicy", "out", podSelector={}, policyTypes=["Egress"])))
    policy = written(plan(item("NetworkPolicy", "deny", podSelector={}, policyTypes=["Ingress"])))["NetworkPolicy"]
    (rule,) = policy["spec"]["ingress"]
    assert (rule["ports"], rule["from"][0]["podSelector"]["matchLabels"]) == (
        [{"port": 8082}],
        {"app.kubernetes.io/name": "prometheus"},
    )


def test_somebody_elses_object_is_not_taken_over():
    assert codes(plan(item("Service", "npuops-npu-exporter"))) == ["not-ours"]


def test_an_alert_can_be_left_out():
    assert "NpuLinkDown" not in json.dumps(written(plan(npu_alerts_disabled="npulinkdown")))
    with pytest.raises(InputError, match="did you mean npulinkdown"):
        inputs.parse({"npu_alerts_disabled": "NpuLinkDwn"})


def test_without_the_operator_there_is_one_note_and_no_step():
    result = monitoring.plan(inputs.parse({}).fleet, replace(cluster(workloads=[EXPORTER])), Run())
    assert (result.steps, result.notes) == ({}, [monitoring.NO_OPERATOR])


@given(st.lists(st.text(max_size=5), max_size=4), st.text(max_size=20), st.sampled_from([None, 2, "\t"]), st.booleans())
def test_only_foreign_tags_go(tags, title, indent, escaped):
    document = {"title": title, "annotations": {"tags": ["é"]}, "tags": tags, "panels": [{"tags": tags}]}
    text = json.dumps(document, indent=indent, ensure_ascii=escaped)
    cleaned = dashboards.without_foreign_tags(text)
    assert json.loads(cleaned) == document | {"tags": [tag for tag in tags if tag.isascii()]}
    assert cleaned.endswith(text[text.rindex('"panels"') :])
    assert dashboards.without_foreign_tags(f'{{"meta": {{}}, "dashboard" : {text} }}') == cleaned


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dashboard_as_windows_saves_it(encoding, tmp_path):
    (tmp_path / "own.json").write_text('{"tags": ["昇腾"], "panels": []}', encoding)
    assert dashboards.read_all([str(tmp_path / "own.json")]) == {"own.json": '{"tags": [], "panels": []}'}


@pytest.mark.parametrize(
    "text", ["<html>", "[]", '{"tags": []}', "[" * 100_000, " " * 1_000_001, '{"panels": [], "tags": 7}'], ids=range(6)
)
def test_a_file_that_is_no_dashboard_is_named(text, tmp_path):
    (tmp_path / "own.json").write_text(text)
    with pytest.raises(InputError, match=r"own\.json"):
        dashboards.read_all([str(tmp_path / "own.json")])
