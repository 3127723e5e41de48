"""The user's inputs, typed. Names, types, choices and defaults come from the roles' argument specs."""

from __future__ import annotations

from dataclasses import dataclass

from .flavors.declared import Flavor
from .model import Json

OPERATOR_DELIVERIES = ("olm", "helm")


@dataclass(frozen=True)
class FleetSettings:
    """What describes the cluster, and so must be the same for every host with a card."""

    operator_delivery: str
    driver_owner: str
    runtime_owner: str
    kubeconfig: str
    kube_context: str
    master_nodes: list[str]
    switches: dict[str, bool]
    operator_namespace: str
    operator_package: str
    operator_channel: str
    operator_version: str
    operator_form_fields: dict[str, str]
    operator_form_extra: Json
    operator_uploads: list[str]
    operator_chart: str
    helm_values: Json
    platform_address: str
    global_kubeconfig: str
    nfd_module: str
    nfd_chart: str
    nfd_chart_version: str
    mindcluster_package: str
    mindcluster_sha256: str
    image_registry: str
    image_pull_secrets: list[str]
    pull_secrets_namespace: str
    cluster_timeout: int
    max_unavailable: str
    max_parallel: int
    max_failures: int
    start_before: str
    accept_irreversible: bool
    uninstall_confirm: bool
    validation_namespace: str
    mlu_plugin_image: str
    mlu_scheduler: str
    mlu_exporter_image: str
    monitoring_enabled: bool
    monitoring_namespace: str
    monitoring_labels: dict[str, str]
    prometheus_pod_labels: dict[str, str]
    alert_temperature: int
    alerts_disabled: list[str]
    dashboards: list[str]
    dashboard_labels: dict[str, str]
    dashboard_dir: str
    roce_release: list[str]
    roce_ledger: str
    bundle: str
    # The variables above that the user set, as opposed to defaults.
    given: frozenset[str]

    @property
    def has_operator(self) -> bool:
        return self.operator_delivery in OPERATOR_DELIVERIES

    @property
    def access(self) -> dict[str, str]:
        """The options by which kubernetes.core's modules reach the cluster."""
        return {"kubeconfig": self.kubeconfig, "context": self.kube_context}

    @property
    def has_cluster(self) -> bool:
        return self.operator_delivery != "none"


@dataclass(frozen=True)
class Settings:
    """What may differ from host to host."""

    fleet: FleetSettings
    node_name: str
    node_labels: dict[str, str]
    driver_version: str
    driver_min_version: str
    driver_max_version: str
    releases: list[Json]
    releases_config: list[str]
    package_checksums: dict[str, str]
    packages_source: str
    packages_dir: str
    work_dir: str
    allow_unsupported_os: bool
    allow_secure_boot: bool
    driver_user: str
    driver_group: str
    driver_uid: int | None
    driver_gid: int | None
    hold_kernel: bool
    extra_os_packages: list[str]
    driver_install_path: str
    driver_install_args: list[str]
    driver_image_tag: str
    install_timeout: int
    runtime_version: str
    accept_eula: bool
    engine_timeout: int
    mindio_version: str
    mindio_python: str
    mlu_packages: list[Json]
    mlu_driver_version: str
    mlu_mode: str
    mlu_virtualization_num: int
    mlu_mim_instances: list[Json]
    mlu_device_type: bool
    mlu_commands: dict[str, str]
    flavors: list[Flavor]
    flavors_cluster: str
    flavors_namespace: str
    flavors_queues: str
    explain: str
    evict_selector: str
    stop_containers: bool
    drain_timeout: int
    reboot_timeout: int
    slot_timeout: int
    validation_image: str
    validation_pull_secret: str
    validation_tolerations: list[Json]
    verify_timeout: int
    hosts: str
    report_dir: str
    report_fail_on_drift: bool
    support_bundles: bool
    support_bundle_mb: int
    roce_subnets: list[str]
    roce_addresses: list[str]
    roce_netmask: str
    roce_gateways: list[str]
    roce_detect_addresses: list[str]
    roce_reserved: list[str]
    roce_fabric: str
    rank_table: str
    rank_table_hosts: str
    host_address: str
    mirror_host: str
    mirror_address: str
    mirror_port: int
    mirror_state: str
    download_chips: list[str]
    download_archs: list[str]
    download_versions: list[str]
    download_os_packages: dict[str, str]
    download_images: list[str]
    download_save_images: bool
    awx_project_url: str
    awx_project_branch: str
    awx_project_credential: str
    awx_inventory: str
    awx_organization: str
    awx_name: str
    awx_credentials: list[str]
    awx_cluster_credentials: dict[str, str]
    awx_image: str
    awx_slices: int
    awx_drift_schedule: str
    # From the bundle: the package and sha256 of each system's OS packages.
    os_archives: dict[str, Json]
    proxy: str
    no_proxy: list[str]
    # The certificates in it.
    ca_file: str

    @property
    def route(self) -> Json:
        """How downloads reach the network, as `transport.through` takes it."""
        return {"proxy": self.proxy, "no_proxy": self.no_proxy, "ca": self.ca_file}
