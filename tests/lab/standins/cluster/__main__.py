"""Install the platform's fixtures, then run every stand-in controller in one loop."""

import argparse
import logging
import time

from . import acp, catalog, csvs, hami, node_labels, npu_operator, subscriptions, volcano
from .api import Api
from .kinds import crd
from .nfd import Nfd
from .state import State
from .workloads import ensure_namespace

# Changes in the cluster wake the loop. Faults and pushed packages wait for this tick.
TICK_SECONDS = 1
# Gathers a burst of changes into one pass, and lets passing phases be seen.
SETTLE_SECONDS = 0.2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kubeconfig", required=True)
    parser.add_argument("--state", required=True)
    parser.add_argument("--platform", choices=["acp", "plain"], default="acp")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    api, state, nfd = Api(arguments.kubeconfig), State(arguments.state), Nfd()

    state.folder.mkdir(parents=True, exist_ok=True)
    state.reload_faults()
    api.install([crd(kind) for kind in ("Prometheus", "PrometheusRule", "ServiceMonitor")])
    ensure_namespace(api, "monitoring")
    controllers = [
        lambda api, state: state.reload_faults(),
        nfd.reconcile,
        lambda api, state: node_labels.reconcile(api, nfd.reports),
        npu_operator.reconcile,
        hami.reconcile,
        volcano.reconcile,
    ]
    if arguments.platform == "acp":
        acp.install(api)
        subscriptions.install(api)
        acp.reconcile(api, state)
        catalog.reconcile(api, state)
        controllers += [acp.reconcile, catalog.reconcile, subscriptions.reconcile, csvs.reconcile]
    (state.folder / "ready").touch()

    while True:
        api.changed.clear()
        for controller in controllers:
            try:
                controller(api, state)
            except Exception:
                # As in a real cluster, one bad object must not stop the other controllers.
                logging.exception("reconcile failed; it will be retried")
        api.changed.wait(TICK_SECONDS - SETTLE_SECONDS)
        time.sleep(SETTLE_SECONDS)


main()
