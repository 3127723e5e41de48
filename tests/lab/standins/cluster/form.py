"""NPUOperatorCtl: a Helm-operator wrapper that renders the NPUClusterPolicy and ignores unknown values."""

from . import policy
from .kinds import manifest
from .objects import annotations_of, condition, name_of, namespace_of

RENDERED_FROM = "operator-sdk/primary-resource"
DRIVER_REPOSITORY = "mlops/ascend-driver"
SWITCHES = [section for section in policy.SWITCHES if not section.startswith("vc")]


def sample():
    """Only the published field names, since the others are a guess."""
    driver = {"enabled": True, "version": policy.DRIVER_VERSION, "image": {"repository": DRIVER_REPOSITORY}}
    return manifest("NPUOperatorCtl", "npuoperatorctl-sample", spec={"driver": driver})


def render(values, renames, image_driver):
    spec = policy.sample()["spec"]
    for section in SWITCHES:
        given = values.get(renames.get(section, section), {})
        spec[section]["managed"] = bool(given.get("enabled", section in policy.ON_BY_DEFAULT))
    driver = values.get(renames.get("driver", "driver"), {})
    spec["driver"] |= {key: driver[key] for key in ("version", "upgradePolicy", "recoveryPolicy") if key in driver}
    if image_driver:
        spec["driver"]["imageSpec"] = {"repository": driver.get("image", {}).get("repository", DRIVER_REPOSITORY)}
    return spec


def reconcile(api, state, operator):
    if not api.get("Deployment", "npu-operator-controller-manager", operator.namespace):
        return
    forms = {f"{namespace_of(each)}/{name_of(each)}": each for each in api.list("NPUOperatorCtl")}
    live = api.get("NPUClusterPolicy", policy.NAME)
    if live and annotations_of(live).get(RENDERED_FROM) not in (None, *forms):
        api.delete(live)
    for source, ctl in forms.items():
        spec = render(ctl.get("spec", {}), state.faults.get("ctl_renames", {}), operator.image_driver)
        api.set_status(ctl, {"conditions": [condition(ctl, "Initialized", True, ""), _release(api, source, ctl, spec)]})


def _over(live, rendered):
    """As with Helm, a field that the chart does not render stays."""
    nested = {key: _over(live.get(key, {}), value) for key, value in rendered.items() if isinstance(value, dict)}
    return live | rendered | nested


def _release(api, source, ctl, spec):
    live = api.get("NPUClusterPolicy", policy.NAME)
    if not live:
        api.apply(manifest("NPUClusterPolicy", policy.NAME, annotations={RENDERED_FROM: source}, spec=spec))
    elif annotations_of(live).get(RENDERED_FROM) != source:
        message = f'NPUClusterPolicy "{policy.NAME}" exists and cannot be imported into the current release'
        return condition(ctl, "ReleaseFailed", True, "InstallError", message)
    elif live.get("spec") != (wanted := _over(live.get("spec", {}), spec)):
        api.edit(live, [{"op": "add", "path": "/spec", "value": wanted}])
    return condition(
        ctl, "Deployed", True, "UpgradeSuccessful" if ctl["metadata"]["generation"] > 1 else "InstallSuccessful"
    )
