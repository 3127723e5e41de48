import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.config.run import Run
from plugins.plugin_utils.core.errors import InputError
from plugins.plugin_utils.core.steps import Plan, Tag
from plugins.plugin_utils.core.waiting import Waiter
from plugins.plugin_utils.features.monitoring import dashboards, exporters
from plugins.plugin_utils.features.monitoring import plan as monitoring
from plugins.plugin_utils.features.monitoring.extension import Monitoring
from plugins.plugin_utils.features.monitoring.plan import SetUpMonitoring
from plugins.plugin_utils.features.monitoring.read import Existing, MonitoringState
from plugins.plugin_utils.features.monitoring.settings import MonitoringSettings
from plugins.plugin_utils.host.extension import ClusterWork
from plugins.plugin_utils.kube.cluster import Api
from plugins.plugin_utils.vendors import registry
from tests.unit import builders
from tests.unit.builders import cluster, codes, host, node, settings_of, workload

APIS = {kind: Api("monitoring.coreos.com/v1", f"{kind.lower()}s") for kind in ("ServiceMonitor", "PrometheusRule")}
EXPORTER = workload("npu-exporter", "npu", pod_labels={"app": "npu-exporter"})


def item(kind, name, namespace="npu", labels=None, **spec):
    return {"kind": kind, "metadata": {"name": name, "namespace": namespace, "labels": labels or {}}, "spec": spec}


def plan(*objects, **variables):
    existing = MonitoringState([Existing.of(each["kind"], each) for each in objects])
    state = cluster(apis=APIS, workloads=[EXPORTER], own=[existing])
    return monitoring.plan(settings_of(**variables).of(MonitoringSettings), state, Run())


def written(result):
    return {each["kind"]: each for each in result.find(SetUpMonitoring).write}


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


@pytest.mark.parametrize(
    ("namespace", "spec", "is_scraped"),
    [
        ("monitoring", {"serviceMonitorSelector": {}}, True),
        ("monitoring", {"serviceMonitorSelector": {"matchLabels": {"release": "kps"}}}, False),
        ("elsewhere", {"serviceMonitorSelector": {}}, False),
        ("elsewhere", {"serviceMonitorSelector": {}, "serviceMonitorNamespaceSelector": {}}, True),
    ],
)
def test_their_monitor_counts_only_if_prometheus_selects_it(namespace, spec, is_scraped):
    server = Existing.of("Prometheus", item("Prometheus", "main", namespace, **spec))
    existing = MonitoringState([Existing.of(each["kind"], each) for each in THEIRS], server)
    state = cluster(apis=APIS, workloads=[EXPORTER], own=[existing])
    result = monitoring.plan(settings_of().of(MonitoringSettings), state, Run())
    assert ("ServiceMonitor" not in written(result)) is is_scraped


def test_ours_goes_when_the_operators_own_appears():
    ours = written(plan()).values()
    assert not plan(*ours).steps
    removed = plan(*ours, *THEIRS).find(SetUpMonitoring).remove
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
        settings_of(npu_alerts_disabled="NpuLinkDwn")


def test_without_the_operator_there_is_one_note_and_no_step():
    result = monitoring.plan(settings_of().of(MonitoringSettings), cluster(workloads=[EXPORTER]), Run())
    assert (result.steps, result.notes) == ([], [monitoring.NO_OPERATOR])


@pytest.mark.parametrize("enabled", [True, False])
def test_a_step_is_planned_for_an_exporter_that_the_run_will_start(enabled):
    result = builders.plan([host(npu_exporter_enabled=enabled)], cluster(node("a"), apis=APIS))
    assert (codes(result.cluster), result.cluster.has(SetUpMonitoring)) == ([], enabled)


def cluster_work(read=None, run=None, **variables):
    link = SimpleNamespace(settings=settings_of(**variables).fleet, read=lambda: read, workloads=list)
    return ClusterWork(link, Waiter(print), run or Run(), None, Plan(), cluster(), [], None)


def test_the_step_goes_by_the_exporters_that_run_when_it_begins():
    step = SetUpMonitoring("", [], [])
    assert step.begin(cluster_work(cluster(apis=APIS))) is None
    arguments = step.begin(cluster_work(cluster(apis=APIS, workloads=[EXPORTER])))
    assert [each["kind"] for each in arguments["write"]] == ["Service", "ServiceMonitor", "PrometheusRule", "ConfigMap"]


def test_dashboards_are_exported_once_and_only_with_their_tag(tmp_path):
    runs = [Run(tags=frozenset({Tag.VERIFY})), Run(), Run()]
    works = [cluster_work(run=run, npu_dashboard_dir=str(tmp_path)) for run in runs]
    for work in works:
        Monitoring().finish(work)
    assert [work.changed for work in works] == [False, True, False]
    assert json.loads((tmp_path / dashboards.OURS).read_text())["title"] == "Accelerators"


@pytest.mark.parametrize("exporter", exporters.exporters(), ids=lambda exporter: exporter.name)
def test_a_vendors_data_names_its_own_component_and_known_panels(exporter):
    assert exporter.component in [item.key for item in registry.named(exporter.vendor).components]
    assert {panel["title"] for panel in json.loads(dashboards.ours([exporter]))["panels"]} == exporter.queries.keys()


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
    assert dashboards.read_all([str(tmp_path / "own.json")]).texts == {"own.json": '{"tags": [], "panels": []}'}


@pytest.mark.parametrize(
    "text", ["<html>", "[]", '{"tags": []}', "[" * 100_000, " " * 1_000_001, '{"panels": [], "tags": 7}'], ids=range(6)
)
def test_a_file_that_is_no_dashboard_is_named(text, tmp_path):
    (tmp_path / "own.json").write_text(text)
    with pytest.raises(InputError, match=r"own\.json"):
        dashboards.read_all([str(tmp_path / "own.json")])
