"""A real Prometheus, set up from the cluster's ServiceMonitors and rules as the Prometheus operator would."""

import contextlib
import json
import re
from urllib.parse import urlencode

from . import network, tools
from .paths import write
from .process import call

ADDRESS = "127.0.0.1:9090"


def _picked(lab, kind, labels):
    selector = ",".join(map("=".join, labels.items()))
    return lab.get(kind, "--all-namespaces", f"--selector={selector}")["items"]


def _job(lab, monitor, endpoint):
    def keep(label, value):
        return {"action": "keep", "source_labels": [re.sub(r"\W", "_", f"__meta_kubernetes_{label}")], "regex": value}

    spec, metadata = monitor["spec"], monitor["metadata"]
    namespaces = spec.get("namespaceSelector", {}).get("matchNames", [metadata["namespace"]])
    return {
        "job_name": "{namespace}/{name}".format_map(metadata),
        "honor_labels": endpoint.get("honorLabels", False),
        "kubernetes_sd_configs": [
            {"role": "endpoints", "kubeconfig_file": str(lab.kubeconfig), "namespaces": {"names": namespaces}}
        ],
        "relabel_configs": [
            *(keep(f"service_label_{key}", value) for key, value in spec["selector"]["matchLabels"].items()),
            keep("endpoint_port_name", endpoint["port"]),
            {"source_labels": ["__meta_kubernetes_service_name"], "target_label": "job"},
            *(
                {"source_labels": item["sourceLabels"], "target_label": item["targetLabel"]}
                for item in endpoint.get("relabelings", [])
            ),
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
