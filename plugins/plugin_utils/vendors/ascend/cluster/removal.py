"""Plans the removal of the cluster's side."""

# Removing this release would delete every job of its kinds.
KEPT_RELEASE = "mindcluster-crds"
def plan_cluster(choices: Choices, cluster: Cluster, leaving: set[str]) -> Plan:
    """The cluster's side goes with the last node that uses it."""
    result = Plan()
    served = (name for name, node in cluster.nodes.items() if PREFIX + "chip" in node.labels or attracts_operator(node))
    staying = [name for name in served if name not in leaving]
    if staying:
        result.notes.append(f"the cluster's components stay, for {listing(staying)}")
        return result
    result.merge(mlu_plugin.plan_removal(cluster, set(), []))
    subscribed = is_ours(cluster.subscription)
    csv = [("ClusterServiceVersion", olm.csv(choices, cluster))] * subscribed
    owned = [
        ("NPUOperatorCtl", cluster.control),
        ("NPUClusterPolicy", cluster.policy),
        ("NodeFeatureRule", cluster.feature_rule),
        ("RuntimeClass", cluster.runtime_class),
        *(("Secret", item) for item in cluster.copied_secrets),
    ]
    # The Subscription shows that the CSV is ours, so it outlasts the first try; OLM may bring the CSV back till then.
    doomed = [
        *((kind, item) for kind, item in owned if is_ours(item)),
        *csv,
        *[("Subscription", cluster.subscription)] * subscribed,
        *csv,
        *(("OperatorGroup", item) for item in cluster.operator_groups if is_ours(item)),
    ]
    _remove(result, "remove_objects", cluster, doomed)
    if objects := monitoring.references(cluster):
        result.add("remove_monitoring", "remove our monitoring objects", definitions=objects, state="absent")
    if is_ours(cluster.whitelist):
        result.add("remove_whitelist", "remove the ImageWhiteList ascend-driver")
    plugins = [("ModuleInfo", module) for module in cluster.platform.get("installed", []) if is_ours(module)]
    _remove(result, "remove_plugins", cluster, plugins)
    releases: list[Json] = [
        vars(item) | {"values": {}} for name, item in cluster.releases.items() if item.ours and name != KEPT_RELEASE
    ]
    if any(item["status"] == UNREADABLE for item in releases):
        result.block("rights", "we may not read Helm's Secrets", "that right", "bind the ClusterRole npuops-charts")
    if releases:
        releases.sort(key=lambda item: item["name"] == "node-feature-discovery")
        result.add(
            "remove_releases",
            f"remove the Helm release {listing(item['name'] for item in releases)}",
            releases=releases,
        )
    if KEPT_RELEASE not in cluster.releases:
        _remove(result, "remove_record", cluster, [("ConfigMap", cluster.record)])
    labelled = sorted(name for name, node in cluster.nodes.items() if node.record("labels") and name not in leaving)
    if labelled:
        result.add("unlabel", f"take our labels off {listing(labelled)}", nodes=labelled)
    return result


def _remove(result: Plan, step: str, cluster: Cluster, items: list[tuple[str, Json]]) -> None:
    built_in = {"RuntimeClass": "node.k8s.io/v1", "ModuleInfo": "cluster.alauda.io/v1alpha1"}
    definitions: list[Json] = [
        {
            "apiVersion": cluster.apis.get(kind) or built_in.get(kind, "v1"),
            "kind": kind,
            "metadata": {key: value for key, value in item["metadata"].items() if key in ("name", "namespace")},
        }
        for kind, item in items
        if item
    ]
    if definitions:
        names = dict.fromkeys(f"{item['kind']} {item['metadata']['name']}" for item in definitions)
        result.add(step, f"remove {listing(names, 20)}", definitions=definitions, state="absent")


