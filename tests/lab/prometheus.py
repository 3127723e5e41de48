"""A real Prometheus, set up from the cluster's ServiceMonitors and rules as the Prometheus operator would."""

import contextlib
import json
from urllib.parse import urlencode

from . import network, tools
from .paths import write
from .process import call

ADDRESS = "127.0.0.1:9090"


def _picked(lab, kind, labels):
    selector = ",".join(map("=".join, labels.items()))
    return lab.get(kind, "--all-namespaces", f"--selector={selector}")["items"]


def _targets(lab, monitor, port_name):
    """Debian's Prometheus has no Kubernetes discovery, so this follows the Service's endpoints in its place."""
    spec = monitor["spec"]
    namespaces = spec.get("namespaceSelector", {}).get("matchNames", [monitor["metadata"]["namespace"]])
    return [
        {
            "targets": [f"{endpoint['addresses'][0]}:{port['port']}"],
            "labels": {
                "job": item["metadata"]["labels"]["kubernetes.io/service-name"],
                "__meta_kubernetes_pod_node_name": endpoint["nodeName"],
            },
        }
        # An EndpointSlice has its Service's labels.
        for item in _picked(lab, "endpointslices", spec["selector"]["matchLabels"])
        if item["metadata"]["namespace"] in namespaces
        for endpoint in item["endpoints"] or []
        for port in item["ports"]
        if port["name"] == port_name
    ]


def _job(lab, monitor, endpoint):
    return {
        "job_name": "{namespace}/{name}".format_map(monitor["metadata"]),
        "honor_labels": endpoint.get("honorLabels", False),
        "static_configs": _targets(lab, monitor, endpoint["port"]),
        "relabel_configs": [
            {"source_labels": item["sourceLabels"], "target_label": item["targetLabel"]}
            for item in endpoint.get("relabelings", [])
        ],
    }


def get(path, **query):
    """The data of one call to its API; None until it answers."""
    script = "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read().decode())"
    url = f"http://{ADDRESS}/api/v1/{path}?{urlencode(query)}"
    return json.loads(
        call(*network.inside("env", "no_proxy=*", "python3", "-c", script, url), check=False) or "{}"
    ).get("data")


def values(expression):
    """The value of each series, by instance."""
    result = (get("query", query=expression) or {}).get("result", [])
    return {item["metric"].get("instance"): float(item["value"][1]) for item in result}


@contextlib.contextmanager
def running(lab, folder, labels=None):
    """`labels` are those by which it picks ServiceMonitors and rules."""
    monitors, rules = (_picked(lab, kind, labels or {}) for kind in ("servicemonitors", "prometheusrules"))
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(write(folder / f"rules-{n}.yml", json.dumps(rule["spec"]))) for n, rule in enumerate(rules)],
        "scrape_configs": [_job(lab, monitor, item) for monitor in monitors for item in monitor["spec"]["endpoints"]],
    }
    options = [
        f"--config.file={write(folder / 'prometheus.yml', json.dumps(config))}",
        f"--storage.tsdb.path={folder / 'data'}",
        f"--web.listen-address={ADDRESS}",
        "--scrape.discovery-reload-interval=200ms",
    ]
    with (folder / "prometheus.log").open("w") as log:
        process = lab.popen([str(tools.server("prometheus")), *options], stdout=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()
