"""Each rule, through Prometheus's own promtool."""

import json
import subprocess

import pytest

from plugins.plugin_utils.adapter.extensions import SECTIONS
from plugins.plugin_utils.config import inputs
from plugins.plugin_utils.features.monitoring import alerts
from plugins.plugin_utils.features.monitoring.exporters import exporters
from plugins.plugin_utils.features.monitoring.settings import MonitoringSettings
from plugins.plugin_utils.kube.nodes import Node
from plugins.plugin_utils.kube.records import Proof
from tests.lab import tools

HEALTHY = {
    'up{job="npu",instance="a"}': "1x30",
    'machine_npu_nums{instance="a"}': "2x30",
    'npu_chip_info_health_status{instance="a",id="0"}': "1x30",
    'npu_chip_info_health_status{instance="a",id="1"}': "1x30",
    'npu_chip_info_link_status{instance="a",id="0"}': "1x30",
    'npu_chip_info_link_status{instance="a",id="1"}': "1x30",
    'npu_chip_info_temperature{instance="a",id="0"}': "89x30",
    'npu_chip_info_hbm_ecc_double_bit_error_cnt{instance="a",id="0"}': "0x30",
    'up{job="mlu",instance="m"}': "1x30",
    'mlu_machine_mlu_nums{instance="m"}': "1x30",
    'mlu_health{instance="m",mlu="0"}': "1x30",
    'mlu_mlulink_status{instance="m",mlu="0",link="0"}': "1x30",
    'mlu_mlulink_status{instance="m",mlu="0",link="1"}': "0x30",
    'mlu_temperature{instance="m",mlu="0"}': "40x30",
    'mlu_ecc_uncorrected_error_total{instance="m",mlu="0"}': "0x30",
}
GONE = "1x9 stale"
# The series that change, by a part of their name, and the one alert that must then fire.
CASES = [
    ({}, None),
    ({'health_status{instance="a",id="1"': "1x9 0 1x19"}, None),
    ({'health_status{instance="a",id="1"': "1x9 0x20"}, "NpuChipUnhealthy"),
    ({'health_status{instance="a",id="1"': "1x9 -1x20"}, "NpuChipUnhealthy"),
    ({'health_status{instance="a",id="1"': GONE, "machine_npu_nums": "2x9 1x20"}, "NpuChipLost"),
    ({"npu_chip_info": GONE, "machine_npu_nums": "2x9 0x20"}, "NpuChipLost"),
    ({"double_bit": "0x9 1x20"}, "NpuUncorrectableEcc"),
    ({"npu_chip_info_temperature": "60x9 90x20"}, "NpuTooHot"),
    ({"npu_chip_info_link": "0x30"}, None),
    ({"npu_chip_info_link": "1x9 0x20"}, "NpuLinkDown"),
    ({'link_status{instance="a",id="1"': "0x30"}, "NpuLinkDown"),
    ({"npu_chip_info_link": GONE}, "NpuLinkDown"),
    ({'job="npu"': "1x9 0x20", "npu_chip_info": GONE, "machine_npu_nums": GONE}, "NpuExporterDown"),
    ({'instance="a"': GONE}, "NpuExporterDown"),
    ({"mlu_health": "1x9 0x20"}, "MluCardUnhealthy"),
    ({"mlu_health": GONE}, "MluCardLost"),
    ({"mlu_ecc": "0x9 2x20"}, "MluUncorrectableEcc"),
    ({"mlu_temperature": "95x30"}, "MluTooHot"),
    ({'link="0"': "1x9 0x20"}, "MluLinkDown"),
    ({'job="mlu"': "1x9 0x20", "mlu_health": GONE}, "MluExporterDown"),
]


def test_every_alert_has_a_case():
    assert {alert for _, alert in CASES} == {
        None,
        *(alert.name for exporter in exporters() for alert in exporter.alerts),
    }


@pytest.mark.parametrize(("changes", "alert"), CASES)
def test_one_fault_fires_one_alert(changes, alert, tmp_path):
    check_that_only_this_fires(alert, changes, [], tmp_path)


@pytest.mark.parametrize(
    ("proven", "changes", "alert"),
    [
        (2, {}, None),
        (3, {}, "NpuChipLost"),
        (1, {'health_status{instance="a",id="1"': GONE, "machine_npu_nums": "2x9 1x20"}, None),
    ],
    ids=["all there", "lost before Prometheus remembers", "accepted"],
)
def test_a_nodes_proof_says_how_many_chips_it_has(proven, changes, alert, tmp_path):
    node = Node("a", proof=Proof("boot", "910b", proven, {}, "", "", ""))
    check_that_only_this_fires(alert, changes, [node], tmp_path)


def check_that_only_this_fires(alert, changes, nodes, tmp_path):
    series = HEALTHY | {name: values for part, values in changes.items() for name in HEALTHY if part in name}
    firing = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "25m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    given = [{"series": name, "values": values} for name, values in series.items()]
    tests = [{"interval": "1m", "input_series": given, "promql_expr_test": [firing]}]
    settings = inputs.parse({"npu_alert_temperature": 90}, SECTIONS).of(MonitoringSettings)
    jobs = {"exporter": ["npu"], "mlu_exporter": ["mlu"]}
    groups = [alerts.group(exporter, jobs[exporter.component], settings, nodes) for exporter in exporters()]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": groups}))
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": tests}))
    for command in (["check", "rules", "rules.yml"], ["test", "rules", "test.yml"]):
        done = subprocess.run([tools.server("promtool"), *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
