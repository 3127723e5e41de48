import base64
import gzip
import json

from plugins.plugin_utils.adapter.extensions import EXTENSIONS
from plugins.plugin_utils.core.names import digest
from plugins.plugin_utils.host.extension import ClusterLink
from plugins.plugin_utils.kube.client import Kube
from plugins.plugin_utils.kube.cluster import Api, Cluster
from plugins.plugin_utils.vendors.ascend.cluster import reading
from plugins.plugin_utils.vendors.ascend.cluster.helm_releases import UNREADABLE, HelmRelease
from plugins.plugin_utils.vendors.ascend.cluster.platform import OfferedPlugin
from tests.unit.builders import settings_of

OLM = "/apis/operators.coreos.com/v1alpha1"
RECORD = {
    "/api/v1/namespaces/kube-system/configmaps/npuops-provision": {
        "metadata": {"name": "npuops-provision"},
        "data": {"release.npu-operator": "npu"},
    }
}


def kube(objects):
    """A list stands for a listing, and a number for a refusal."""

    def send(method, path, query, body):
        found = ({"/readyz": {}} | objects).get(path, 404)
        return (found, "") if isinstance(found, int) else (200, {"items": found} if isinstance(found, list) else found)

    return Kube(send)


def read(objects, apis=None, others=None, **variables):
    link = ClusterLink(kube(objects), settings_of(**variables).fleet, EXTENSIONS, lambda path: kube(others[path]))
    return reading.read(link, Cluster(apis=apis or {}))


def test_an_empty_cluster_has_nothing():
    assert read({}) == reading.AscendCluster()


def test_olm_is_read_in_the_subscriptions_own_namespace():
    spec = {"name": "npu-operator", "startingCSV": "npu-operator.v1.2.0"}
    objects = {
        f"{OLM}/subscriptions": [
            {"metadata": {"name": "etcd", "namespace": "data"}, "spec": {"name": "etcd"}},
            {"metadata": {"name": "theirs", "namespace": "npu"}, "spec": spec},
        ],
        f"{OLM}/namespaces/npu/clusterserviceversions": [{"metadata": {"name": "npu-operator.v1.2.0"}}],
    }
    olm = read(objects, {"Subscription": Api("operators.coreos.com/v1alpha1", "subscriptions")}).olm
    assert (olm.subscribed_version, olm.subscription.reference.ours) == ("1.2.0", False)
    assert [item.reference.name for item in olm.csvs] == ["npu-operator.v1.2.0"]


def test_the_platforms_plugins_are_read_from_the_global_cluster():
    objects = {"/api/v1/namespaces/kube-public/configmaps/global-info": {"data": {"clusterName": "business"}}}
    offer = {"metadata": {"labels": {"cpaas.io/module-name": "nfd"}}, "spec": {"version": "v0.17.4"}}
    others = {"/srv/global": {"/apis/cluster.alauda.io/v1alpha1/moduleconfigs": [offer, {"metadata": {}}]}}
    assert not read(objects).platform.global_was_read
    platform = read(objects, others=others, npu_global_kubeconfig="/srv/global").platform
    assert platform.offered == [OfferedPlugin("nfd", "v0.17.4")]


def test_a_release_is_read_from_helms_storage_or_else_from_our_record():
    chart = {"metadata": {"version": "1.0"}}
    release = {"name": "npu-operator", "namespace": "npu", "info": {"status": "deployed"}, "chart": chart}
    stored = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(release).encode())))
    secrets = [{"metadata": {"labels": {"version": "1"}}, "data": {"release": stored}}]
    assert read(RECORD | {"/api/v1/secrets": secrets}).releases == {
        "npu-operator": HelmRelease("npu-operator", "npu", "deployed", "1.0", {}, True)
    }
    ((path, record),) = RECORD.items()
    for values, edited in (({}, False), ({"replicas": 2}, True)):
        with_digest = {path: record | {"data": record["data"] | {"values.npu-operator": digest(values)}}}
        assert read(with_digest | {"/api/v1/secrets": secrets}).releases["npu-operator"].edited is edited
    assert read(RECORD | {"/api/v1/secrets": 403}).releases["npu-operator"].status == UNREADABLE
