"""What an upgrade asks of the cluster's side."""

UPGRADE_STATE = "npu.openfuyao.com/driver-upgrade-state"
APPROVAL = "npu.openfuyao.com/approve-reboot"
def check_operator_driver(
    choices: Choices, cluster: Cluster, plans: dict[str, NodePlan], names: dict[str, str], result: Plan
) -> None:
    """An operator changes every node's driver pod at once, whatever the limit and whatever runs there."""
    old = form.driver_version(cluster.policy)
    if not choices.switches["driver"] or not old or versions.same(old, choices.driver_version):
        return
    take_over = (
        "set npu_driver_owner=host, and this playbook switches the operator's driver off and upgrades node by node"
    )
    if not choices.prebuilt_driver:
        found = "this operator replaces the driver on every node without a drain or an approval"
        result.block("operator-upgrade", found, "one that waits for each node to be drained", take_over)
        return
    ready = {names[host] for host, plan in plans.items() if host in names and not plan.problems and not plan.skipped}
    served = [node for node in cluster.nodes.values() if labels.attracts_operator(node)]
    busy = [pods.name_of(pod) for node in served for pod in cluster.pods.get(node.name, []) if pods.cards_of(pod)]
    obstacles = [
        (
            [node.name for node in served if node.name not in ready],
            "is left out, skipped or blocked",
            "include and fix it",
        ),
        (busy, "holds a card, and Alauda asks for every NPU workload to be stopped first", "stop it"),
        (
            [node.name for node in served if APPROVAL in node.annotations],
            "has its reboot approved in advance",
            f"remove {APPROVAL}",
        ),
        (["the form"] * (not is_ours(cluster.control)), "is not ours", "change the version there yourself"),
    ]
    for names_found, trouble, fix in obstacles:
        if names_found:
            result.block(
                "operator-upgrade",
                f"{listing(names_found)} {trouble}",
                "a fleet that the operator may change as a whole",
                fix,
            )
    check_consent(result, [f"the operator cannot give a single node driver {old} back"], choices.settings)


def check_olm(choices: Choices, cluster: Cluster, result: Plan) -> None:
    old, new = olm.subscribed_version(cluster), choices.operator_version
    if not old or old == new:
        return
    if versions.sort_key(new) < versions.sort_key(old) or olm.has_prebuilt_driver(old) != olm.has_prebuilt_driver(new):
        found = f"OLM cannot go back, nor can the operator change how its driver ships, as from {old} to {new}"
        result.block(
            "operator-upgrade", found, "a later version of the same generation", "run uninstall.yml, then site.yml"
        )
    else:
        check_consent(result, [f"OLM cannot take the operator back from {new} to {old}"], choices.settings)


def nodes_go_first(
    choices: Choices, cluster: Cluster, hosts: list[Observation], plans: dict[str, NodePlan], result: Plan
) -> bool:
    """Whether MindCluster changes after the drivers, so that each release only ever meets drivers that it accepts."""
    old = cluster.releases["mindcluster"].chart_version if "mindcluster" in cluster.releases else ""
    new = choices.mindcluster_version
    if not old or not new or versions.same(old, new):
        return False
    cluster_first = {releases.mindcluster_accepts(new, host.driver.running) for host in hosts if host.driver.running}
    nodes_first = {releases.mindcluster_accepts(old, plans[host.host].version) for host in hosts}
    if False in cluster_first and False in nodes_first:
        found = f"MindCluster {new} refuses the running drivers, and {old} the wanted ones"
        result.block("upgrade-order", found, "a step that both accept", "go through a driver that both accept first")
    return False in cluster_first or (cluster_first != {True} and nodes_first == {True})


