"""Plans a Helm release, such as that of openFuyao's operator."""

from __future__ import annotations

import re

from .. import datafile, versions
from ..cluster.read import RECORD, UNREADABLE
from ..cluster.state import Cluster
from ..model import FORMAT, OURS, Json, Plan, listing
from ..observation import DRIVER_STAGE
from . import form
from .context import Choices, Run




def image_values(chart: str, registry: str) -> Json:
    # openFuyao's default of Always would fail on nodes that were given their images offline.
    return form.merged(
        *(
            form.nested(
                key,
                {"pullPolicy": "IfNotPresent", **({"repository": in_registry(image, registry)} if registry else {})},
            )
            for key, image in table("charts")[chart].items()
        )
    )


def add_release(result: Plan, step: str, cluster: Cluster, run: Run, **wanted: object) -> None:
    """Add a release to a step, unless it is there as wanted or is somebody else's."""
    name, chart = str(wanted["name"]), str(wanted["chart"])
    current = cluster.releases.get(name)
    if current and current.status == UNREADABLE:
        if "operator" in run.parts and not run.reads_only:
            found = f"we may not read the Secrets in which Helm keeps the release {name}"
            result.block("rights", found, "that right", "bind the ClusterRole npuops-charts")
        result.notes.append(f"the values of the release {name} are not compared, as we may not read Secrets")
        return
    moving = bool(
        current
        and run.upgrading
        and wanted.get("version")
        and not versions.same(str(wanted["version"]), current.chart_version)
    )
    if current and (
        not current.ours or (current.status == "deployed" and current.values == wanted["values"] and not moving)
    ):
        return
    if current and current.status.startswith("pending"):
        fix = f"wait for it or, if it was interrupted, run `helm rollback` or `helm uninstall` on {name}"
        result.block("helm-busy", f"release {name} is {current.status}", "no other Helm operation on it", fix)
    if "helm" not in run.programs:
        result.block("no-helm", "no helm on the controller's PATH", "Helm 3", "install it")
    if "://" not in chart and not wanted.get("from_zip") and chart not in run.files:
        result.block("chart-missing", f"no file {chart} on the controller", f"the chart of {name}", "correct its path")
    # A change of values must not bring a newer chart with it.
    pinned = (
        {"namespace": current.namespace, "version": wanted["version"] if moving else current.chart_version}
        if current
        else {}
    )
    release = {"version": "", "from_zip": False, **wanted, **pinned}
    releases = [*(result.steps[step].arguments["releases"] if step in result.steps else []), release]
    record = {"format": str(FORMAT), **{f"release.{item['name']}": item["namespace"] for item in releases}}
    result.add(
        step,
        f"{'update' if current else 'install'} the Helm release {listing(item['name'] for item in releases)}",
        releases=releases,
        record={"apiVersion": "v1", "kind": "ConfigMap", "metadata": {**RECORD, "labels": OURS}, "data": record},
    )


def plan_openfuyao(choices: Choices, cluster: Cluster, run: Run) -> Plan:
    result, settings = Plan(), choices.settings
    if cluster.policy and "npu-operator" not in cluster.releases:
        return result
    environment = {
        "HOST_DRIVER_SOURCE_PATH": DRIVER_STAGE,
        form.VERSION_VARIABLE: form.vendor_spelling(choices.driver_version),
    }
    driver = {"driver": {"env": [{"name": name, "value": value} for name, value in environment.items()]}}
    values = form.merged(
        {section: {"enabled": on} for section, on in form.sections(choices).items()},
        # NFD is a release of its own, so that our rule alone decides where the driver's pods start.
        {"nfd": {"enabled": False, "nodefeaturerules": False}, "npu-feature-discovery": {"enabled": True}},
        driver if choices.switches["driver"] else {},
        image_values("openfuyao", settings.image_registry),
        settings.helm_values,
    )
    wanted = {"name": "npu-operator", "namespace": settings.operator_namespace, "chart": settings.operator_chart}
    add_release(result, "charts", cluster, run, **wanted, version=settings.operator_version, values=values)
    return result
