"""Install what Baidu CCE's console would."""

import argparse
import os

from .api import Api
from .images import CONSOLE_IMAGES, STOCK_VOLCANO_IMAGES
from .objects import namespace_of
from .workloads import VOLCANO_CRDS, daemon_set, deployment, ensure_namespace, on_node, pod_spec, sleeper

_ACCELERATOR = {"key": "accelerator", "operator": "In", "values": ["huawei-Ascend910", "huawei-Ascend310P"]}
ASCEND_NODES = {
    "nodeAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [_ACCELERATOR]}]}
    }
}


def _sleeping(name, namespace, image, replicas=1):
    return deployment(name, namespace, pod_spec(sleeper(name, image)), replicas=replicas)


def mindx_dl():
    """The component "CCE Ascend MindX DL"."""
    plugin = pod_spec(on_node("device-plugin", CONSOLE_IMAGES["devicePlugin"], "device_plugin"), affinity=ASCEND_NODES)
    exporter = pod_spec(on_node("npu-exporter", CONSOLE_IMAGES["exporter"], "exporter"), affinity=ASCEND_NODES)
    return [
        daemon_set("ascend-device-plugin-daemonset", "kube-system", plugin, {"name": "ascend-device-plugin-ds"}),
        daemon_set("npu-exporter", "kube-system", exporter),
        _sleeping("volcano-controllers", "volcano-system", CONSOLE_IMAGES["vccontroller"], replicas=3),
        _sleeping("volcano-scheduler", "volcano-system", CONSOLE_IMAGES["vcscheduler"], replicas=3),
        _sleeping("volcano-node-controllers", "volcano-system", CONSOLE_IMAGES["vccontroller"]),
        _sleeping("ascend-operator-manager", "mindx-dl", CONSOLE_IMAGES["trainer"]),
    ]


def job_scheduler():
    """The conflicting "CCE AI Job Scheduler". Its real names are unpublished: this is a foreign Volcano."""
    return [_sleeping("volcano-scheduler", "kube-system", STOCK_VOLCANO_IMAGES["vcscheduler"])]


def main():
    actions = {"install": mindx_dl, "install-job-scheduler": job_scheduler}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("--kubeconfig", default=os.environ.get("KUBECONFIG"), required="KUBECONFIG" not in os.environ)
    arguments = parser.parse_args()
    api = Api(arguments.kubeconfig)
    api.install(VOLCANO_CRDS)
    for workload in actions[arguments.action]():
        ensure_namespace(api, namespace_of(workload))
        api.apply(workload)


if __name__ == "__main__":
    main()
