"""AWX's job templates and workflows, with surveys made from the roles' argument specs."""

import json

from ...config import inputs
from ...core import datafile
from ...core.errors import InputError
from ...core.findings import listing
from ...core.names import Json
from .settings import AwxSettings

LONGEST_ANSWER = 65535
LARGEST_NUMBER = 10**9 - 1


def question(name: str, secrets: frozenset[str]) -> Json:
    """It has no default, which AWX would send as an extra var and so put above the inventory."""
    spec = inputs.specs()[name]
    choices = ["true", "false"] if spec["type"] == "bool" else spec.get("choices")
    kinds = {
        "password": name in secrets,
        "multiplechoice": choices,
        "integer": spec["type"] == "int",
        "textarea": spec["type"] in ("list", "dict"),
        "text": True,
    }
    kind = next(kind for kind, applies in kinds.items() if applies)
    usual = f", or else {json.dumps(spec['default'])}" if "default" in spec else ""
    return {
        "variable": name,
        "question_name": name,
        "question_description": f"{spec['description']} Left empty, the inventory's value applies{usual}.",
        "type": kind,
        "required": False,
        **(
            {"choices": choices}
            if choices
            else {"min": 0, "max": LARGEST_NUMBER if kind == "integer" else LONGEST_ANSWER}
        ),
    }


def _survey(names: list[str], secrets: frozenset[str]) -> Json:
    return {"name": "", "description": "", "spec": [question(name, secrets) for name in names]}


def definitions(settings: AwxSettings, secrets: frozenset[str]) -> Json:
    """`secrets` are the variables that a survey must ask for as passwords."""
    data, prefix = datafile.load(__file__, "awx"), settings.awx_name
    if not settings.awx_inventory or not settings.awx_project_url:
        raise InputError("Name an AWX inventory in npu_awx_inventory, and this repository in npu_awx_project_url")
    if unknown := settings.awx_cluster_credentials.keys() - data["templates"].keys() - {"default"}:
        raise InputError(
            f"npu_awx_cluster_credentials: {listing(unknown)} is not default or one of {listing(data['templates'], 20)}"
        )

    def credentials(key: str) -> list[str]:
        by_template = settings.awx_cluster_credentials
        return [*settings.awx_credentials, *filter(None, [by_template.get(key, by_template.get("default"))])]

    templates = [
        {
            "name": f"{prefix} {key}",
            "description": item["description"],
            "playbook": item["playbook"],
            "job_type": item.get("job_type", "run"),
            "slices": settings.awx_slices if item.get("sliced") else 1,
            "credentials": credentials(key),
            "survey": _survey(item["survey"], secrets),
        }
        for key, item in data["templates"].items()
    ]
    workflows = [
        {
            "name": f"{prefix} {key}",
            "description": item["description"],
            "survey": _survey(data["templates"][item["apply"]]["survey"], secrets),
        }
        for key, item in data["workflows"].items()
    ]
    # Last to first, as a node can only lead to one that exists.
    nodes = [
        {
            "workflow": f"{prefix} {key}",
            "identifier": step,
            "template": template and f"{prefix} {template}",
            "next": following,
        }
        for key, item in data["workflows"].items()
        for step, template, following in (
            ("verify", "verify", []),
            ("apply", item["apply"], ["verify"]),
            ("approve", "", ["apply"]),
            ("plan", item["plan"], ["approve"]),
        )
    ]
    return {
        "templates": templates,
        "workflows": workflows,
        "nodes": nodes,
        "name": settings.awx_name,
        "organization": settings.awx_organization,
        "inventory": settings.awx_inventory,
        "project_url": settings.awx_project_url,
        "project_branch": settings.awx_project_branch,
        "project_credential": settings.awx_project_credential,
        "image": settings.awx_image,
        "drift_schedule": settings.awx_drift_schedule,
    }
