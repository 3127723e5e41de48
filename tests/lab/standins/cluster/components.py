"""The objects that the NPU operator makes for each section of its policy."""

from typing import NamedTuple

from . import image_driver, policy
from .images import COMPONENT_IMAGES
from .kinds import manifest
from .workloads import CONTROL_PLANE_TAINTS, MASTERS, WORKERS, daemon_set, deployment, on_node, pod_spec, sleeper

NPU_NODES = {"openfuyao.com/npu.present": ""}


class Component(NamedTuple):
    status_name: str
    workload: str
    # openFuyao's namespace, where it isn't the release's.
    namespace: str | None
    selector: dict
    labels: dict | None = None


COMPONENTS = {
    "driver": Component("driver", "npu-driver", None, NPU_NODES, image_driver.POD_LABELS),
    "ociRuntime": Component("oci-runtime", "ascend-runtime-containerd", None, NPU_NODES),
    "devicePlugin": Component(
        "device-plugin", "ascend-device-plugin", "kube-system", NPU_NODES, {"name": "ascend-device-plugin-ds"}
    ),
    "trainer": Component("trainer", "ascend-operator-manager", "mindx-dl", MASTERS),
    "nodeD": Component("noded", "noded", "mindx-dl", NPU_NODES | WORKERS),
    "clusterd": Component("clusterd", "clusterd", "mindx-dl", MASTERS),
    "rscontroller": Component("resilience-controller", "resilience-controller", "mindx-dl", MASTERS),
    "exporter": Component("npu-exporter", "npu-exporter", "npu-exporter", NPU_NODES),
    "vccontroller": Component("volcano/volcano-controller", "volcano-controllers", "volcano-system", MASTERS),
    "vcscheduler": Component("volcano/volcano-scheduler", "volcano-scheduler", "volcano-system", MASTERS),
    "mindiotft": Component("mindio/mindiotft", "mindio-tft", None, {}),
    "mindioacp": Component("mindio/mindioacp", "mindio-acp", None, {}),
}


def objects(api, operator, owner, section):
    """A managed section's objects."""
    component, spec = COMPONENTS[section], owner["spec"]
    namespace = operator.namespace if operator.alauda else component.namespace or operator.namespace
    build = deployment if component.selector == MASTERS else daemon_set
    shared = spec["daemonsets"] if build is daemon_set else {}
    pod = _pod(api, operator, spec, section)
    pod["nodeSelector"] = component.selector | shared.get("nodeSelector", {}) | spec[section].get("nodeSelector", {})
    tolerations = [*(shared.get("tolerations") or []), *(spec[section].get("tolerations") or [])]
    pod["tolerations"] = [*CONTROL_PLANE_TAINTS, *tolerations]
    pod["serviceAccountName"] = component.workload
    account = manifest("ServiceAccount", component.workload, namespace, owner=owner)
    result = [account, build(component.workload, namespace, pod, component.labels, owner)]
    if section == "ociRuntime":
        result.append(manifest("RuntimeClass", _runtime_class(spec), owner=owner, handler=_runtime_class(spec)))
    if section == "exporter":
        result += _monitoring(namespace, namespace if operator.alauda else "monitoring", owner)
    if section == "driver" and operator.image_driver:
        pod = pod_spec(sleeper("validator", COMPONENT_IMAGES["operator"]), nodeSelector=NPU_NODES)
        result.append(daemon_set("npu-validator", namespace, pod, owner=owner))
    return result


def _runtime_class(spec):
    return spec["operator"].get("runtimeClass") or "ascend"


def _image(given, section):
    # A repository without a registry already holds its host, as in the chart's values.
    default = policy.image_spec(COMPONENT_IMAGES[section])
    registry = given.get("registry") or ("" if given.get("repository") else default["registry"])
    name = "/".join(filter(None, [registry, given.get("repository") or default["repository"]]))
    return f"{name}:{given.get('tag') or default['tag']}"


def _pod(api, operator, spec, section):
    name, given = COMPONENTS[section].workload, spec[section].get("imageSpec", {})
    image = _image(given, section)
    main, init, settings = sleeper(name, image), None, {}
    if section == "driver" and operator.image_driver:
        return image_driver.driver_pod(api, spec)
    if section == "driver":
        env = {variable["name"]: variable.get("value", "") for variable in spec["driver"].get("env", [])}
        init = on_node(
            "npu-driver-installer", image, "zip_driver", **env | {"DRIVER_VERSION": policy.driver_version(spec)}
        )
    elif section == "ociRuntime":
        init = on_node("install-runtime", image, "runtime", RUNTIME_HANDLER=_runtime_class(spec))
    elif section in ("devicePlugin", "exporter"):
        # How the plugin learns of a runtime that the operator installs is unpublished.
        env = {"ASCEND_DOCKER_RUNTIME": "True"} if spec["ociRuntime"].get("managed", True) else {}
        main = on_node(name, image, "exporter" if section == "exporter" else "device_plugin", **env)
    for container in filter(None, [main, init]):
        container["imagePullPolicy"] = given.get("imagePullPolicy") or "IfNotPresent"
    if secrets := given.get("imagePullSecrets"):
        settings["imagePullSecrets"] = [{"name": each} if isinstance(each, str) else each for each in secrets]
    return pod_spec(main, init, **settings)


def _monitoring(namespace, monitor_namespace, owner):
    labels = {"app": "npu-exporter-svc"}
    service = {"selector": {"app": "npu-exporter"}, "ports": [{"name": "http", "port": 8082}]}
    monitor = {
        "selector": {"matchLabels": labels},
        "namespaceSelector": {"matchNames": [namespace]},
        "endpoints": [{"port": "http", "path": "/metrics", "interval": "10s", "honorLabels": True}],
    }
    prometheus = {"prometheus": "kube-prometheus"}
    return [
        manifest("Service", "npu-exporter", namespace, labels, owner=owner, spec=service),
        manifest(
            "ServiceMonitor", "npu-exporter-servicemonitor", monitor_namespace, prometheus, owner=owner, spec=monitor
        ),
    ]
