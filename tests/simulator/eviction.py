"""A PodDisruptionBudget's part in an eviction, after Kubernetes' pkg/registry/core/pod/storage/eviction.go."""

from .errors import ApiError
from .objects import EMPTY, changed, is_finished, is_ready, is_terminating, labels_of
from .selectors import from_label_selector, labels_match


def budgets_of(store, pod):
    namespace, labels = pod["metadata"]["namespace"], labels_of(pod)
    return [
        budget
        for label in ((), *labels.items())
        for budget in store.find("PodDisruptionBudget", "selects", namespace, *label)
        if labels_match(from_label_selector(budget["spec"]["selector"]), labels)
    ]


def charged_budget(store, pod, time):
    """The pod's budget with this eviction counted, or None if the eviction is free. Raises if it is refused."""
    if is_finished(pod) or is_terminating(pod) or pod["status"]["phase"] == "Pending":
        return None
    budgets = budgets_of(store, pod)
    if not budgets:
        return None
    if len(budgets) > 1:
        message = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."
        raise ApiError(500, message)
    (budget,) = budgets
    status = budget["status"]
    always_allowed = budget["spec"].get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
    if not is_ready(pod) and (always_allowed or status["currentHealthy"] >= status["desiredHealthy"] > 0):
        return None
    if status.get("observedGeneration", 0) < budget["metadata"]["generation"]:
        raise _refusal(budget, "is still being processed by the server.")
    if status["disruptionsAllowed"] == 0:
        raise _refusal(
            budget, f"needs {status['desiredHealthy']} healthy pods and has {status['currentHealthy']} currently"
        )
    disrupted = {**status.get("disruptedPods", EMPTY), pod["metadata"]["name"]: time}
    return changed(budget, "status", disruptionsAllowed=status["disruptionsAllowed"] - 1, disruptedPods=disrupted)


def _refusal(budget, cause):
    causes = [{"reason": "DisruptionBudget", "message": f"The disruption budget {budget['metadata']['name']} {cause}"}]
    return ApiError(
        429, "Cannot evict pod as it would violate the pod's disruption budget.", details={"causes": causes}
    )
