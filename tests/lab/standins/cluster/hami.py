"""HAMi's scheduler, as far as a pod that names its Node needs it: the slice's annotations, and the binding."""

from .objects import name_of

NAME = "hami-scheduler"


def reconcile(api, state):
    if not any(name_of(each) == NAME for each in api.list("Deployment")):
        return
    for pod in api.list("Pod"):
        if pod["spec"].get("schedulerName") == NAME and not pod["spec"].get("nodeName"):
            limits = pod["spec"]["containers"][0]["resources"]["limits"]
            if "cambricon.com/vmlu" in limits:
                shares = (limits[f"cambricon.com/mlu.smlu.{name}"] for name in ("vcore", "vmemory"))
                api.set_metadata(pod, annotations={"CAMBRICON_DSMLU_PROFILE": "0_{}_{}".format(*shares)})
                api.bind(pod, _node_of(api, pod))


def _node_of(api, pod):
    terms = (
        pod["spec"]
        .get("affinity", {})
        .get("nodeAffinity", {})
        .get("requiredDuringSchedulingIgnoredDuringExecution", {})
    )
    named = [
        name
        for term in terms.get("nodeSelectorTerms", [])
        for item in term.get("matchFields", [])
        for name in item["values"]
    ]
    sliced = [
        name_of(node)
        for node in api.list("Node")
        if node["status"]["allocatable"].get("cambricon.com/mlu.smlu.vcore", "0") != "0"
    ]
    return (named or sliced)[0]
