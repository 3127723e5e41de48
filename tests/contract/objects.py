"""Writes, conflicts, lists, watches, Leases and Nodes."""

import pytest

from tests.simulator.manifests import manifest, path_of

OTHER_UID = "11111111-1111-4111-8111-111111111111"


def config_map(client, name="one", **labels):
    return manifest("ConfigMap", name, client.namespace, labels, data={"key": "old"})


def lease(client, **spec):
    return manifest("Lease", "run", client.namespace, spec={"holderIdentity": "one", **spec})


def names(answer):
    return [item["metadata"]["name"] for item in answer["items"]]


def cordon_managers(node):
    return [
        (entry["manager"], entry["operation"], entry["fieldsType"])
        for entry in node["metadata"].get("managedFields", [])
        if entry["fieldsV1"].get("f:spec", {}).get("f:unschedulable") == {}
    ]


class TestWrites:
    def test_a_name_is_taken_once(self, client):
        item = config_map(client)
        client.create(item)
        status, answer = client.request("POST", path_of(item, collection=True), body=item)
        assert (status, answer["reason"]) == (409, "AlreadyExists")

    def test_generated_names_differ(self, client):
        item = config_map(client) | {"metadata": {"generateName": "run-", "namespace": client.namespace}}
        first, second = (client.create(item)["metadata"]["name"] for _ in range(2))
        assert first != second
        assert first.startswith("run-")

    def test_a_dry_run_stores_nothing(self, client):
        item = config_map(client)
        assert client.code("POST", path_of(item, collection=True), {"dryRun": "All"}, item) == 201
        assert client.code("GET", path_of(item)) == 404
        stored = client.create(item)
        assert client.patch(path_of(item), {"data": {"key": "new"}}, dryRun="All")["data"] == {"key": "new"}
        assert client.code("DELETE", path_of(item), {"dryRun": "All"}) == 200
        assert client.get(path_of(item)) == stored

    def test_bad_objects_are_refused(self, client):
        def post(item):
            return client.code("POST", path_of(item, collection=True), body=item)

        versioned = config_map(client)
        versioned["metadata"]["resourceVersion"] = "1"
        assert [
            post(manifest("ConfigMap", "one", "missing")),
            post(config_map(client, "Not_A_Name")),
            post(config_map(client, label="two words")),
            post(config_map(client, label="x" * 64)),
            post(config_map(client, label=1)),
            post(versioned),
        ] == [404, 422, 422, 422, 400, 500]

    def test_bad_patches_are_refused(self, client):
        path = path_of(client.create(config_map(client)))
        patches = [{"labels": {"a": True}}, {"labels": {"a/b/c": "d"}}, {"annotations": {"a": "x" * 262144}}]
        assert [client.code("PATCH", path, body={"metadata": patch}) for patch in patches] == [422, 422, 422]
        assert client.code("PATCH", f"{path}-missing", body={}) == 404

    def test_a_patch_merges_and_null_removes(self, client):
        path = path_of(client.create(config_map(client, only="label")))
        item = client.patch(path, {"metadata": {"labels": {"only": None}}, "data": {"more": "new"}})
        assert item["data"] == {"key": "old", "more": "new"}
        assert "labels" not in item["metadata"]

    def test_a_patch_that_changes_nothing_keeps_the_version(self, client):
        item = client.create(config_map(client))
        assert client.patch(path_of(item), {"data": {"key": "old"}, "metadata": {"labels": {"absent": None}}}) == item

    def test_an_old_version_conflicts(self, client):
        item = client.create(config_map(client))
        path, version = path_of(item), {"resourceVersion": item["metadata"]["resourceVersion"]}
        client.patch(path, {"metadata": version, "data": {"key": "new"}})
        status, answer = client.request("PATCH", path, body={"metadata": version})
        assert (status, answer["reason"]) == (409, "Conflict")
        assert client.code("PUT", path, body=item) == 409
        assert client.code("DELETE", path, body={"preconditions": version}) == 409

    def test_another_uid_is_refused(self, client):
        item = client.create(config_map(client))
        path, other = path_of(item), {"uid": OTHER_UID}
        assert [
            client.code("PATCH", path, body={"metadata": other}),
            client.code("PATCH", path, body={"metadata": other | {"resourceVersion": "1"}}),
            client.code("PUT", path, body=item | {"metadata": item["metadata"] | other}),
            client.code("DELETE", path, body={"preconditions": other}),
            client.code("DELETE", path, body={"preconditions": {"uid": item["metadata"]["uid"]}}),
            client.code("DELETE", path),
        ] == [422, 409, 409, 409, 200, 404]

    def test_a_finalizer_holds_a_deleted_object(self, client):
        path = path_of(client.create(config_map(client)))
        client.patch(path, {"metadata": {"finalizers": ["lab.test/hold"]}})
        assert client.code("DELETE", path) == 200
        assert "deletionTimestamp" in client.get(path)["metadata"]
        client.patch(path, {"metadata": {"finalizers": None}})
        assert client.code("GET", path) == 404

    def test_an_event_about_a_node_belongs_in_default(self, client):
        def post(namespace):
            event = manifest("Event", client.namespace, namespace, involvedObject={"kind": "Node", "name": client.node})
            return client.code("POST", path_of(event, collection=True), body=event)

        assert [post(client.namespace), post("default")] == [422, 201]


class TestLeases:
    def test_one_of_two_takeovers_wins(self, client):
        item = client.create(lease(client))
        takeovers = [item | {"spec": {"holderIdentity": holder}} for holder in ("two", "three")]
        assert [client.code("PUT", path_of(item), body=body) for body in takeovers] == [200, 409]
        assert client.get(path_of(item))["spec"] == {"holderIdentity": "two"}

    def test_a_put_needs_a_version_unless_it_creates(self, client):
        item = lease(client)
        assert [client.code("PUT", path_of(item), body=item) for _ in range(2)] == [201, 422]

    def test_a_deleted_lease_cannot_be_renewed(self, client):
        item = client.create(lease(client))
        assert client.code("DELETE", path_of(item)) == 200
        assert client.code("PATCH", path_of(item), body={"spec": {"holderIdentity": "one"}}) == 404
        assert client.code("PUT", path_of(item), body=item) == 409

    @pytest.mark.parametrize(
        ("spec", "code"),
        [
            ({"renewTime": "2027-01-01T00:00:00.000000Z", "leaseDurationSeconds": 30}, 201),
            ({"renewTime": "2027-01-01T00:00:00Z"}, 400),
            ({"leaseDurationSeconds": 0}, 422),
            ({"leaseDurationSeconds": 1.5}, 400),
        ],
    )
    def test_times_have_one_form(self, client, spec, code):
        item = lease(client, **spec)
        assert client.code("POST", path_of(item, collection=True), body=item) == code


class TestReads:
    def test_selectors(self, client):
        for name, labels in (("c", {"set": ""}), ("b", {"set": "", "tier": "db"}), ("a", {"set": "", "tier": "web"})):
            path = path_of(client.create(config_map(client, name, **labels)), collection=True)
        expected = {
            "set": ["a", "b", "c"],
            "tier": ["a", "b"],
            "set,!tier": ["c"],
            "tier=web": ["a"],
            "set=,tier!=web": ["b", "c"],
            "tier in (web, db),set": ["a", "b"],
            "set,tier notin (db)": ["a", "c"],
        }
        assert {selector: names(client.get(path, labelSelector=selector)) for selector in expected} == expected
        assert names(client.get(path, fieldSelector="metadata.name=b")) == ["b"]
        assert client.code("GET", path, {"fieldSelector": "spec.nodeName=a"}) == 400
        assert client.code("GET", path, {"labelSelector": "tier in web"}) == 400

    def test_pages_show_one_moment(self, client):
        for name in "abc":
            path = path_of(client.create(config_map(client, name, set="")), collection=True)
        first = client.get(path, labelSelector="set", limit=2)
        assert client.code("DELETE", f"{path}/c") == 200
        client.create(config_map(client, "d", set=""))
        second = client.get(path, labelSelector="set", limit=2, **{"continue": first["metadata"]["continue"]})
        assert (names(first), names(second)) == (["a", "b"], ["c"])
        assert second["metadata"] == {"resourceVersion": first["metadata"]["resourceVersion"]}
        assert first["kind"] == "ConfigMapList"
        assert not {"kind", "apiVersion"} & first["items"][0].keys()
        assert client.code("GET", path, {"continue": "nonsense"}) == 400

    def test_a_watch_starts_after_a_version_and_follows_its_selector(self, client):
        first = client.create(config_map(client, "a", set=""))
        path = path_of(first, collection=True)
        client.patch(f"{path}/a", {"data": {"key": "new"}})
        client.create(config_map(client, "b"))
        client.patch(f"{path}/b", {"metadata": {"labels": {"set": ""}}})
        client.patch(f"{path}/a", {"metadata": {"labels": None}})
        client.request("DELETE", f"{path}/b")
        events = client.watch(path, {"labelSelector": "set", "resourceVersion": first["metadata"]["resourceVersion"]})
        seen = [(event["type"], event["object"]["metadata"]["name"]) for event in events]
        assert seen == [("MODIFIED", "a"), ("ADDED", "b"), ("DELETED", "a"), ("DELETED", "b")]
        versions = [int(event["object"]["metadata"]["resourceVersion"]) for event in events]
        assert versions == sorted(set(versions))

    def test_discovery(self, client):
        assert client.get("/readyz") == "ok"
        assert {"apps", "policy", "coordination.k8s.io"} <= {group["name"] for group in client.get("/apis")["groups"]}
        assert client.code("GET", "/apis/missing.lab.test/v1/things") == 404

    def test_an_access_review(self, client):
        review = {"spec": {"resourceAttributes": {"verb": "patch", "resource": "nodes"}}}
        status, answer = client.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body=review)
        assert (status, answer["status"]["allowed"]) == (201, True)


class TestNodes:
    @pytest.fixture
    def node(self, client):
        path = f"/api/v1/nodes/{client.node}"
        yield path
        client.kubectl("uncordon")
        client.wait_for(path, lambda node: "taints" not in node["spec"])

    def test_the_first_to_cordon_owns_the_field(self, client, node):
        ours = [("ours", "Update", "FieldsV1")]
        assert cordon_managers(client.patch(node, {"spec": {"unschedulable": True}}, fieldManager="ours")) == ours
        client.kubectl("cordon")
        assert cordon_managers(client.get(node)) == ours
        client.kubectl("uncordon")
        assert cordon_managers(client.get(node)) == []
        client.kubectl("cordon")
        patch = {"spec": {"unschedulable": True}, "metadata": {"annotations": {"lab.test/note": client.namespace}}}
        assert cordon_managers(client.patch(node, patch, fieldManager="ours")) == [("kubectl", "Update", "FieldsV1")]

    def test_false_removes_the_field_and_its_owner(self, client, node):
        client.patch(node, {"spec": {"unschedulable": True}}, fieldManager="ours")
        answer = client.patch(node, {"spec": {"unschedulable": False}}, fieldManager="other")
        assert "unschedulable" not in answer["spec"]
        assert cordon_managers(answer) == []

    def test_the_cordon_taint_follows_in_a_second_write(self, client, node):
        cordoned = client.patch(node, {"spec": {"unschedulable": True}})
        assert "taints" not in cordoned["spec"]
        (taint,) = client.wait_for(node, lambda node: "taints" in node["spec"])["spec"]["taints"]
        assert (taint["key"], taint["effect"]) == ("node.kubernetes.io/unschedulable", "NoSchedule")
        stale = {"metadata": {"resourceVersion": cordoned["metadata"]["resourceVersion"]}}
        assert client.code("PATCH", node, body=stale) == 409

    def test_a_taint_cannot_stand_twice(self, client, node):
        taint = {"key": "lab.test/taint", "effect": "NoSchedule"}
        assert client.code("PATCH", node, body={"spec": {"taints": [taint, taint]}}) == 422

    def test_a_patch_does_not_reach_the_status(self, client, node):
        answer = client.patch(node, {"status": {"allocatable": {"lab.test/card": "8"}}})
        assert "lab.test/card" not in answer["status"]["allocatable"]
