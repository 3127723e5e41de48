"""Which ServiceAccounts get the user's pull secrets, and which pods are made again for them."""

import pytest

from plugins.plugin_utils.kube import pull_secrets
from plugins.plugin_utils.kube.workloads import Workload
from tests.unit.builders import settings_of
from tests.unit.test_ownership import serving

HOME = "/api/v1/namespaces/npu"
ATTACH = ("PATCH", {"imagePullSecrets": [{"name": "pull"}]})


def share(init_state=None, **workload):
    metadata = {"name": "driver-a", "namespace": "npu", "uid": "1"}
    metadata["ownerReferences"] = [{"kind": "DaemonSet", "name": "driver", "uid": "2", "controller": True}]
    status = {"phase": "Pending", "initContainerStatuses": [{"name": "install", "state": {init_state: {}}}]}
    pod = {"metadata": metadata, "spec": {"containers": []}, "status": status}
    kube, writes = serving(
        {
            f"{HOME}/pods": {"items": [pod] if init_state else []},
            f"{HOME}/pods/driver-a": pod,
            f"{HOME}/serviceaccounts/default": {"metadata": {"name": "default"}},
        }
    )
    driver = Workload("DaemonSet", "npu", "driver", "driver", desired=1, ready=0, **workload)
    return pull_secrets.share(kube, settings_of(npu_image_pull_secrets="pull").fleet, [driver]), writes


@pytest.mark.parametrize("init_state", [None, "running"])
def test_an_operators_pod_that_has_started_is_left_alone(init_state):
    assert share(init_state) == (False, [])


def test_a_pod_that_cannot_start_is_made_again_once_its_account_has_them():
    changed, (first, second) = share("waiting")
    assert (changed, first, second[0]) == (True, ATTACH, "DELETE")


def test_a_charts_account_gets_them_before_any_pod_needs_them():
    assert share(helm_release="mindcluster") == (True, [ATTACH])
