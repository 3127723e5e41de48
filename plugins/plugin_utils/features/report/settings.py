"""The variables of the report."""

from dataclasses import dataclass
from typing import ClassVar

from ...config import checks
from ...config.section import Section
from ...core.names import Json


@dataclass(frozen=True)
class ReportSettings(Section):
    CHECKS: ClassVar[Json] = {
        "report_dir": checks.controller_path,
        "support_bundle_mb": checks.shape(r"[1-9]\d?|100", "a size from 1 to 100"),
    }

    report_dir: str
    report_fail_on_drift: bool
    support_bundles: bool
    support_bundle_mb: int
    # No run but an upgrade replaces a runtime, so only the report compares it.
    runtime_version: str
