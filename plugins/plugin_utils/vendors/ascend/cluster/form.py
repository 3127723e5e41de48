"""The operator's deployment form, and how to tell from the resulting policy what it really set."""

from __future__ import annotations

import copy
import json
from functools import reduce
from typing import Any

from ansible.utils.vars import merge_hash

from .. import datafile, versions
from ..cluster.state import Cluster, query
from ..model import OURS, Json, Problem
from .context import Choices

VERSION_VARIABLE = "DRIVER_VERSION"


def nested(path: str, value: Any) -> Json:
    return dict(reduce(lambda inner, key: {key: inner}, reversed(path.split(".")), value))


def merged(*layers: Json) -> Json:
    return dict(reduce(merge_hash, layers, {}))


def vendor_spelling(version: str) -> str:
    """The operator's release folders say RC where the packages say rc."""
    return version.upper()


def sections(choices: Choices) -> dict[str, bool]:
    """Every switch of the policy, by its section."""
    return {
        section: choices.switches[key]
        for key, item in table("components").items()
        for section in (item["section"], item.get("companion_section"))
        if section
    }


def managed(policy: Json) -> dict[str, bool]:
    """The policy's switches, by component. One that it leaves out is on."""
    spec = policy.get("spec", {})
    return {
        key: spec.get(item["section"], {}).get("managed", True) for key, item in table("components").items()
    }


def driver_version(policy: Json) -> str:
    found = query(f"(spec.driver.env[?name=='{VERSION_VARIABLE}'].value | [0]) || spec.driver.version", policy)
    return str(found or "").lower()


def field_paths(choices: Choices, kind: str) -> dict[str, str]:
    switch = "managed" if kind == "NPUClusterPolicy" else "enabled"
    defaults = {
        key: f"{item['section']}.{switch}" for key, item in table("components").items() if key != "volcano"
    }
    return {**defaults, "driver_version": "driver.version", **choices.settings.operator_form_fields}


def definition(choices: Choices, cluster: Cluster, csv: Json) -> Json:
    """The form to apply: an NPUOperatorCtl where the operator serves that kind, else the policy itself."""
    settings = choices.settings
    kind = "NPUOperatorCtl" if "NPUOperatorCtl" in cluster.apis else "NPUClusterPolicy"
    examples = json.loads(query('metadata.annotations."alm-examples"', csv) or "[]")
    start = (cluster.control if kind == "NPUOperatorCtl" else cluster.policy) or next(
        (example for example in examples if example.get("kind") == kind), {}
    )
    spec = copy.deepcopy(start.get("spec") or {})
    values: Json = dict(choices.switches)
    if choices.switches["driver"]:
        values["driver_version"] = vendor_spelling(choices.driver_version)
    if choices.prebuilt_driver and choices.upgrading:
        # Each reboot waits for our approval, which comes after our drain.
        spec = merged(spec, nested("driver.upgradePolicy.autoUpgrade", False))
    if settings.image_registry:
        values["image_registry"] = settings.image_registry
    if kind == "NPUClusterPolicy":
        spec = _policy_spec(choices, spec)
        metadata = {"name": "cluster"}
    else:
        name = query("metadata.name", start) or "npuoperatorctl-sample"
        metadata = {"name": name, "namespace": query("metadata.namespace", cluster.control or csv)}
    fields = [nested(path, values[key]) for key, path in field_paths(choices, kind).items() if key in values]
    spec = merged(spec, *fields, settings.operator_form_extra)
    return {"apiVersion": cluster.apis[kind], "kind": kind, "metadata": {**metadata, "labels": OURS}, "spec": spec}


def _policy_spec(choices: Choices, spec: Json) -> Json:
    settings = choices.settings
    image: Json = {"registry": settings.image_registry, "imagePullSecrets": settings.image_pull_secrets}
    image = {key: value for key, value in image.items() if value}
    required = {name: {"imageSpec": image} if image else {} for name in sections(choices)}
    volcano = {name: {"managed": False} for name in ("vccontroller", "vcscheduler")}
    spec = merged({"operator": {}, "daemonsets": {}}, spec, required, volcano)
    if choices.switches["driver"]:
        others = [item for item in spec["driver"].get("env", []) if item["name"] != VERSION_VARIABLE]
        version = {"name": VERSION_VARIABLE, "value": vendor_spelling(choices.driver_version)}
        spec = merged(spec, {"driver": {"env": [*others, version]}})
    return spec


def contains(actual: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(contains(actual.get(key), value) for key, value in wanted.items())
    return bool(actual == wanted)


def ineffective(choices: Choices, policy: Json) -> list[Problem]:
    """The switches that the policy does not show as we asked."""
    components, actual = table("components"), managed(policy)
    variable = "npu_operator_form_fields" if choices.settings.operator_delivery == "olm" else "npu_helm_values"
    wrong = [
        (key, f"{components[key]['title']} is {'on' if actual[key] else 'off'}", "on" if wanted else "off")
        for key, wanted in choices.switches.items()
        if actual[key] != wanted
    ]
    if choices.switches["driver"] and not versions.same(driver_version(policy), choices.driver_version):
        wrong.append(
            ("driver_version", f"the driver version is {driver_version(policy) or 'unset'}", choices.driver_version)
        )
    return [
        Problem(
            "switch-ignored",
            f"{found} in the NPUClusterPolicy, so the field that we set for it had no effect",
            needed,
            f"look up the field for {key} in this operator's form or values, and name it in {variable}",
        )
        for key, found, needed in wrong
    ]
