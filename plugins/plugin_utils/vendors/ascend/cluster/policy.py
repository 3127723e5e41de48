"""The operator's deployment form and the NPUClusterPolicy that results from it, as typed values."""

from dataclasses import dataclass, field

from ....core import typed
from ....core.names import Json
from ....kube.cluster import Reference
from ..tables import table

POLICY_API = "npu.openfuyao.com/v1"
POLICY_PATH = f"/apis/{POLICY_API}/npuclusterpolicies/cluster"
VERSION_VARIABLE = "DRIVER_VERSION"


@dataclass(frozen=True)
class Condition:
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""


def conditions_of(item: Json) -> list[Condition]:
    return typed.parse(item.get("status", {}).get("conditions") or [], list[Condition])


@dataclass(frozen=True)
class Form:
    reference: Reference
    # Its fields differ from one operator to the next, and a user can name more.
    spec: Json = field(default_factory=dict)
    conditions: list[Condition] = field(default_factory=list)

    @classmethod
    def of(cls, api_version: str, item: Json) -> Form:
        return cls(Reference.of(api_version, "NPUOperatorCtl", item), item.get("spec") or {}, conditions_of(item))


@dataclass(frozen=True, kw_only=True)
class Policy(Form):
    phase: str
    # The operator's.
    namespace: str
    # Its switches, by component.
    managed: dict[str, bool]
    driver_version: str

    @classmethod
    def of(cls, api_version: str, item: Json) -> Policy:
        spec = item.get("spec") or {}
        driver = spec.get("driver", {})
        variables = {entry["name"]: entry.get("value") for entry in driver.get("env") or []}
        return cls(
            Reference.of(api_version, "NPUClusterPolicy", item),
            spec,
            conditions_of(item),
            phase=item.get("status", {}).get("phase", ""),
            namespace=item.get("status", {}).get("namespace", ""),
            # A switch that it leaves out is on.
            managed={
                key: spec.get(row["section"], {}).get("managed", True) for key, row in table("components").items()
            },
            driver_version=str(variables.get(VERSION_VARIABLE) or driver.get("version") or "").lower(),
        )
