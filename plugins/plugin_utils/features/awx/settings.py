"""The variables that describe our objects in AWX."""

from dataclasses import dataclass

from ...config.section import Section


@dataclass(frozen=True)
class AwxSettings(Section):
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
