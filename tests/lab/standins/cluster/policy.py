"""The NPUClusterPolicy as Alauda's bundle defines it: its schema and its sample."""

from .images import COMPONENT_IMAGES
from .kinds import ANYTHING, BOOLEAN, STRING, STRINGS, fields, manifest

NAME = "cluster"
DRIVER_VERSION = "25.5.0"
SWITCHES = [section for section in COMPONENT_IMAGES if section != "operator"]
ON_BY_DEFAULT = {"driver", "devicePlugin", "ociRuntime", "exporter"}

_MAP = {"type": "object", "additionalProperties": STRING}
_LIST = {"type": "array", "items": ANYTHING}
_IMAGE = fields(registry=STRING, repository=STRING, tag=STRING, imagePullPolicy=STRING, imagePullSecrets=STRINGS)


def _between(minimum, maximum):
    return {"type": "integer", "minimum": minimum, "maximum": maximum}


_COMMON = {
    "managed": BOOLEAN | {"default": True},
    "imageSpec": _IMAGE,
    "initImageSpec": _IMAGE,
    "env": {"type": "array", "items": fields(required=["name"], name=STRING, value=STRING)},
    "commandSpec": fields(command=STRINGS, args=STRINGS),
    "volumeSpec": fields(volumes=_LIST, volumeMounts=_LIST),
    "resources": ANYTHING,
    "nodeSelector": _MAP,
    "tolerations": _LIST,
    "logRotate": fields(
        logLevel=STRING, logFile=STRING, rotate=_between(1, 30), maxAge=_between(7, 700), compress=BOOLEAN
    ),
}
_PARTICULAR = {
    "driver": {"version": STRING, "upgradePolicy": ANYTHING, "recoveryPolicy": ANYTHING},
    "ociRuntime": {"interval": _between(60, 1800), "initRuntimeImageSpec": _IMAGE, "initConfigImageSpec": _IMAGE},
    "nodeD": {"heartbeatInterval": _between(1, 300), "pollInterval": _between(60, 600)},
    "vcscheduler": {"schedulerConfigMap": STRING},
    "mindioacp": {"version": STRING},
}
SCHEMA = fields(
    required=["operator", "daemonsets", *SWITCHES],
    operator=fields(runtimeClass=STRING | {"default": "ascend"}),
    daemonsets=fields(labels=_MAP, annotations=_MAP, nodeSelector=_MAP, tolerations=_LIST),
    **{section: fields(**_COMMON, **_PARTICULAR.get(section, {})) for section in SWITCHES},
)


def image_spec(image):
    registry, _, rest = image.partition("/")
    repository, _, tag = rest.partition(":")
    return {"registry": registry, "repository": repository, "tag": tag, "imagePullPolicy": "IfNotPresent"}


def sample():
    spec = {"operator": {"runtimeClass": "ascend"}, "daemonsets": {}}
    for section in SWITCHES:
        spec[section] = {"managed": section in ON_BY_DEFAULT, "imageSpec": image_spec(COMPONENT_IMAGES[section])}
    spec["driver"]["version"] = DRIVER_VERSION
    return manifest("NPUClusterPolicy", NAME, spec=spec)


def driver_version(spec):
    env = {variable["name"]: variable.get("value") for variable in spec["driver"].get("env", [])}
    return env.get("DRIVER_VERSION") or spec["driver"].get("version", "")
