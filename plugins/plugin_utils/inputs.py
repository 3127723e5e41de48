"""Turns npu_* variables, as inventories and AWX surveys give them, into Settings."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import fields
from datetime import datetime
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from . import datafile, download_inputs, mlu_inputs, selectors, versions
from .errors import InputError
from .flavors import declared
from .model import Json
from .monitoring import alerts
from .network import declared as roce
from .settings import FleetSettings, Settings

ROLES = Path(__file__).parents[2] / "roles"
# Tasks read these themselves, under no_log, so that no plan or stored state ever holds them.
SECRETS = ("npu_platform_token", "npu_platform_username", "npu_platform_password")
BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "y", "1"), True),
    **dict.fromkeys(("false", "no", "off", "n", "0"), False),
}
SOURCES = ("online", "controller", "node")
CONTROLLER_PATHS = (
    "kubeconfig",
    "global_kubeconfig",
    "releases_config",
    "operator_uploads",
    "operator_chart",
    "nfd_chart",
    "mindcluster_package",
    "dashboards",
    "dashboard_dir",
    "report_dir",
    "roce_ledger",
    "rank_table",
    "bundle",
)
MAX_TEXT = 2**20

DNS_LABEL = (r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", "a Kubernetes name: lower case, digits and dashes")
DNS_NAME = (r"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?", "a Kubernetes name: lower case, digits, dots and dashes")
ABSOLUTE = (r"(/[\w.+@-]+)+/?", "an absolute path without spaces")
ACCOUNT = (r"[A-Za-z_][\w.-]{0,31}", "an account name")
LABEL_VALUE = r"([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?"
SHAPES = {
    **dict.fromkeys(
        (
            "operator_namespace",
            "pull_secrets_namespace",
            "validation_namespace",
            "flavors_namespace",
            "monitoring_namespace",
        ),
        DNS_LABEL,
    ),
    **dict.fromkeys(("image_pull_secrets", "validation_pull_secret", "operator_package", "mlu_scheduler"), DNS_NAME),
    **dict.fromkeys(("work_dir", "driver_install_path", "mindio_python"), ABSOLUTE),
    **dict.fromkeys(("driver_user", "driver_group"), ACCOUNT),
    "support_bundle_mb": (r"[1-9]\d?|100", "a size from 1 to 100"),
    "proxy": (r"https?://[\w.:\[\]-]+/?", "a URL such as http://proxy.example.com:3128"),
    "mirror_address": (r"[\w.:-]+", "an address or a host name"),
    "explain": (r"[a-z0-9-]+/[a-z0-9.-]+", "NAMESPACE/NAME, of a pod, a Deployment or a flavor"),
    "max_unavailable": (r"[1-9]\d*|([1-9]\d?|100)%", "a count such as 2, or a percentage such as 10%"),
    "image_registry": (
        r"[\w.-]+(:\d+)?(/[\w.-]+)*/?",
        "a registry such as registry.example.com:5000, without https://",
    ),
    **dict.fromkeys(
        ("validation_image", "mlu_plugin_image", "mlu_exporter_image", "download_images"),
        (r"\w[\w./:@-]*", "an image reference"),
    ),
    "driver_image_tag": (r"\w[\w.-]{0,127}", "an image tag"),
    "extra_os_packages": (r"\w[\w.+:~=-]*", "a package name"),
    "driver_install_args": (r"--[\w-]+(=\S+)?", "a flag such as --install-for-all"),
    "mindcluster_sha256": (r"(sha256:)?[0-9a-fA-F]{64}", "64 hexadecimal digits"),
}

CHECKS: dict[str, Callable[[Any], Any]] = {
    "mlu_packages": mlu_inputs.packages,
    "mlu_mim_instances": mlu_inputs.mim_instances,
    "flavors": declared.parse,
    "mlu_commands": mlu_inputs.commands,
    "roce_addresses": roce.interfaces,
    "ca_file": download_inputs.certificates,
    "download_os_packages": download_inputs.os_folders,
    "roce_netmask": roce.netmask,
    **dict.fromkeys(("roce_subnets", "roce_reserved"), roce.networks),
    **dict.fromkeys(("roce_gateways", "roce_detect_addresses"), roce.addresses),
    "host_address": lambda text: roce.addresses([text])[0],
}


@cache
def specs() -> dict[str, Json]:
    """Every public variable; each is declared by one role."""
    return {
        name: spec | {"role": path.parts[-3]}
        for path in sorted(ROLES.glob("*/meta/argument_specs.yml"))
        for name, spec in yaml.load(path.read_bytes(), yaml.CSafeLoader)["argument_specs"]["main"]["options"].items()
    }


def misspellings(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Errors for near misses of our names, and the names that resemble none, which may be the user's own."""
    errors, strangers = [], []
    for name in names:
        if name not in specs():
            stems = get_close_matches(name.lower()[4:], [known[4:] for known in specs()], 1, 0.66)
            if stems:
                errors.append(f"{name} is not a variable of this collection; did you mean npu_{stems[0]}?")
            else:
                strangers.append(name)
    return errors, strangers


def parse(variables: Json) -> Settings:
    """Reports every wrong value at once."""
    errors, __ = misspellings(variables)
    values: Json = {"os_archives": {}}
    given = set()
    for name in (name for name in specs() if name not in SECRETS):
        try:
            values[name[4:]] = parse_one(name, variables.get(name))
        except InputError as error:
            errors.append(str(error))
        if not is_unset(variables.get(name)):
            given.add(name[4:])
    if errors:
        raise InputError(" | ".join(errors))
    if values["packages_source"] == "controller":
        values["packages_dir"] = _absolute(values["packages_dir"] or "packages")
    elif not re.fullmatch(f"({ABSOLUTE[0]})?", values["packages_dir"]) and values["packages_source"] == "node":
        raise InputError(f"npu_packages_dir: {values['packages_dir']!r} is not {ABSOLUTE[1]}")
    fleet_names = {"flavors", *(field.name for field in fields(FleetSettings))} | {
        f"{key}_enabled" for key in datafile.load("components")
    }
    values["given"] = frozenset(given & fleet_names)
    values["switches"] = {
        key: values[f"{key}_enabled"] for key in datafile.load("components") if f"{key}_enabled" in values
    }
    values["fleet"] = FleetSettings(**{field.name: values[field.name] for field in fields(FleetSettings)})
    return Settings(**{field.name: values[field.name] for field in fields(Settings)})


def is_unset(raw: Any) -> bool:
    """An unanswered survey question arrives as empty text."""
    return raw is None or (isinstance(raw, str) and not raw.strip())


def parse_one(name: str, raw: Any) -> Any:
    spec = specs()[name]
    try:
        if is_unset(raw):
            return _refine(name[4:], spec["default"]) if "default" in spec else _empty(spec)
        return _refine(name[4:], _convert(name, raw.strip() if isinstance(raw, str) else raw, spec))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _empty(spec: Json) -> Any:
    empty: Json = {"list": [], "dict": {}, "int": None}
    return empty.get(spec["type"], "")


def _convert(name: str, raw: Any, spec: Json) -> Any:
    kind = spec["type"]
    if name.endswith("_version"):
        return versions.normalize(raw)
    if kind == "bool":
        return BOOLEANS[_choose(str(raw), BOOLEANS, "true or false")]
    if kind == "int":
        least = 0 if name.endswith("id") else 1
        if not re.fullmatch(r"[0-9]{1,9}", str(raw)) or int(raw) < least:
            raise InputError(f"{raw!r} is not a whole number of {least} or more")
        return int(raw)
    if kind in ("list", "dict"):
        return _collection(raw, spec)
    if isinstance(raw, (list, dict, bool)):
        raise InputError(f"expected text, and got a {type(raw).__name__}; put the value in quotes")
    return _choose(str(raw), spec["choices"], " or ".join(spec["choices"])) if "choices" in spec else str(raw)


def _choose(text: str, choices: Iterable[str], described: str) -> str:
    if text.lower() in choices:
        return text.lower()
    close = get_close_matches(text.lower(), list(choices), 1, 0.5)
    raise InputError(f"{text!r} is not {described}" + (f"; did you mean {close[0]}?" if close else ""))


def _collection(raw: Any, spec: Json) -> Any:
    element = dict if spec.get("elements") == "dict" else str
    if isinstance(raw, str):
        if len(raw) > MAX_TEXT:
            raise InputError(f"the text is longer than {MAX_TEXT} characters")
        if spec["type"] == "list" and element is str and not raw.startswith(("[", "- ")):
            return [item.strip() for item in re.split(r"[,\n]", raw) if item.strip()]
        try:
            raw = yaml.safe_load(raw)
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError("the text is neither YAML nor JSON") from error
    if spec["type"] == "dict":
        if not isinstance(raw, dict):
            raise InputError(f"expected a mapping, and got a {type(raw).__name__}")
        return raw
    items = raw if isinstance(raw, list) else [raw]
    # YAML reads the chips 910 and 310 as numbers.
    items = [
        str(item) if element is str and isinstance(item, int) and not isinstance(item, bool) else item for item in items
    ]
    if not all(isinstance(item, element) for item in items):
        raise InputError(f"expected a list of {'mappings' if element is dict else 'text'}")
    return items


def _refine(name: str, value: Any) -> Any:
    # A git URL such as ssh://git@host holds no secret.
    if re.search(r"(?<!ssh)://[^/\s]*@", str(value)):
        raise InputError("a URL holds a user name or password, which would reach logs; use a .netrc file instead")
    if name in SHAPES:
        pattern, described = SHAPES[name]
        for item in value if isinstance(value, list) else [value]:
            if not re.fullmatch(pattern, str(item), re.ASCII):
                raise InputError(f"{item!r} is not {described}")
    if name in CONTROLLER_PATHS:
        return list(map(_absolute, value)) if isinstance(value, list) else _absolute(value)
    if name == "packages_source" and not re.match(r"https?://\S+$", value, re.IGNORECASE):
        return _choose(value, SOURCES, "online, controller, node or an http(s) URL")
    if name in CHECKS:
        return CHECKS[name](value)
    if name == "start_before":
        return _moment(value)
    if name == "evict_selector":
        selectors.parse(value)
    if name == "operator_form_fields":
        form = [*datafile.load("components"), "driver_version", "image_registry"]
        return {_choose(key, form, "a field of the form"): str(path) for key, path in value.items()}
    if name == "alerts_disabled":
        known = {alert.lower(): alert for alert in alerts.names()}
        return [known[_choose(alert, known, "one of our alerts")] for alert in value]
    if name.endswith("_labels"):
        for key, text in value.items():
            if not isinstance(text, str) or not re.fullmatch(LABEL_VALUE, text, re.ASCII):
                raise InputError(f"{key} has {text!r}, which is not a label's value; quote numbers and booleans")
    if name == "mindcluster_sha256":
        return value.lower().removeprefix("sha256:")
    if name in ("packages_source", "image_registry", "work_dir", "driver_install_path"):
        return value.rstrip("/")
    return value


def _absolute(path: str) -> str:
    """Modules run in another folder than the one that the user started in."""
    return path if "://" in path else os.path.abspath(os.path.expanduser(path))


def _moment(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError as error:
        raise InputError(f"{text!r} is not a time such as 2027-01-31T06:00+08:00") from error
    if not moment.tzinfo:
        raise InputError(f"{text!r} has no time zone, and the controller's may not be yours; add one, such as +08:00")
    return moment.isoformat()
