"""The variables of Huawei's software."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ...config import checks
from ...config.section import Section
from ...config.settings import FleetSettings
from ...core.names import Json
from .tables import table

OPERATOR_DELIVERIES = ("olm", "helm")
account_name = checks.shape(r"[A-Za-z_][\w.-]{0,31}", "an account name")


def _form_fields(paths: Json) -> dict[str, str]:
    known = [*table("components"), "driver_version", "image_registry"]
    return {checks.choose(key, known, "a field of the form"): str(path) for key, path in paths.items()}


@dataclass(frozen=True)
class AscendFleetSettings(FleetSettings):
    CHECKS: ClassVar[Json] = {
        **dict.fromkeys(
            ("global_kubeconfig", "operator_uploads", "operator_chart", "nfd_chart", "mindcluster_package"),
            checks.controller_path,
        ),
        "operator_namespace": checks.dns_label,
        "operator_package": checks.dns_name,
        "operator_form_fields": _form_fields,
        **dict.fromkeys(("mindcluster_sha256", "operator_chart_sha256", "nfd_chart_sha256"), checks.normalize_sha256),
    }
    SECRETS = ("npu_platform_token", "npu_platform_username", "npu_platform_password")

    driver_owner: str
    runtime_owner: str
    master_nodes: list[str]
    # Each component's npu_KEY_enabled.
    switches: dict[str, bool]
    operator_namespace: str
    operator_package: str
    operator_channel: str
    operator_version: str
    operator_form_fields: dict[str, str]
    operator_form_extra: Json
    operator_uploads: list[str]
    operator_chart: str
    operator_chart_sha256: str
    helm_values: Json
    platform_address: str
    global_kubeconfig: str
    nfd_module: str
    nfd_chart: str
    nfd_chart_version: str
    nfd_chart_sha256: str
    volcano_module: str
    mindcluster_package: str
    mindcluster_sha256: str

    @classmethod
    def derive(cls, values: Mapping[str, Any]) -> Json:
        return {
            "switches": {key: values[f"{key}_enabled"] for key in table("components") if f"{key}_enabled" in values}
        }

    def for_fleet(self) -> Json:
        values = {name: value for name, value in super().for_fleet().items() if name != "npu_switches"}
        # With no operator, MindIO is each host's own affair.
        shared = {key: on for key, on in self.switches.items() if self.has_operator or not key.startswith("mindio")}
        return values | {f"npu_{key}_enabled": on for key, on in shared.items()}

    @property
    def has_operator(self) -> bool:
        return self.operator_delivery in OPERATOR_DELIVERIES


@dataclass(frozen=True)
class AscendSettings(Section):
    CHECKS: ClassVar[Json] = {
        **dict.fromkeys(("driver_user", "driver_group"), account_name),
        "releases_config": checks.controller_path,
        "driver_install_path": checks.node_folder,
        "driver_install_args": checks.shape(r"--[\w-]+(=\S+)?", "a flag such as --install-for-all"),
        "driver_image_tag": checks.shape(r"\w[\w.-]{0,127}", "an image tag"),
        "mindio_python": checks.absolute_path,
    }

    releases: list[Json]
    releases_config: list[str]
    allow_unsupported_os: bool
    driver_user: str
    driver_group: str
    driver_uid: int | None
    driver_gid: int | None
    driver_install_path: str
    driver_install_args: list[str]
    driver_image_tag: str
    runtime_version: str
    accept_eula: bool
    engine_timeout: int
    mindio_version: str
    mindio_python: str
    # The network feature checks them. If either is set, the chips' addresses are read.
    roce_subnets: list[str]
    roce_addresses: list[str]
