import json

import pytest

from plugins.plugin_utils.kube.nodes import Node
from plugins.plugin_utils.kube.records import State

KEY = "npuops.provision/maintenance"
# As release 0.2 wrote it.
EARLIER = {
    "format": 1,
    "chip": "910b",
    "installs": True,
    "in_budget": True,
    "control_plane": False,
    "cordoned": True,
    "touched": True,
    "failure": "",
    "withdrawn": {"labels": {"workerselector": "dls-worker-node"}, "devices": []},
}


def node(record, manager="OpenAPI-Generator", key=KEY):
    fields = [{"manager": manager, "fieldsV1": {"f:spec": {"f:unschedulable": {}}}}]
    text = record if isinstance(record, str) else json.dumps(record)
    metadata = {"name": "worker", "annotations": {key: text}, "managedFields": fields}
    return Node.of({"metadata": metadata, "spec": {"unschedulable": True}})


@pytest.mark.parametrize(
    ("changes", "state"),
    [
        ({"touched": False}, State.DRAINING),
        ({}, State.WORKING),
        ({"failure": "Alarm"}, State.FAILED),
        ({"state": "new"}, State.WORKING),
    ],
)
def test_a_claim_without_a_state_that_we_know_gets_the_one_that_it_meant(changes, state):
    assert node(EARLIER | changes).claim.state is state


def test_a_claim_is_written_back_with_every_key_that_it_had():
    stored = EARLIER | {"from_a_later_release": {"a": [1]}}
    assert json.loads(node(stored).claim.annotation()[KEY]).items() >= stored.items()


def test_a_cordon_is_ours_only_while_the_api_server_says_that_we_set_it():
    assert node(EARLIER).cordoned_by_us
    assert not node(EARLIER, "kubectl").cordoned_by_us
    assert not node(EARLIER | {"cordoned": False}).cordoned_by_us
    assert not node(EARLIER | {"cordoned_as": "npuops.provision"}).cordoned_by_us


@pytest.mark.parametrize("name", ["maintenance", "proof", "labels", "origin"])
@pytest.mark.parametrize(
    "text", ["", "{", "[]", "7", "null", "{}", '{"format": 2}', '{"chip": 1, "added": 1, "driver": 1}']
)
def test_a_damaged_record_is_named_and_raises_nothing(name, text):
    problem = node(text, key=f"npuops.provision/{name}").damaged[name]
    assert problem.code == "damaged-record"
    assert f"npuops.provision/{name} of Node worker" in problem.found
