"""Who owns the driver on a new cluster."""

def _obstacle_to_operator(fleet: Fleet) -> str:
    """Why a new cluster cannot leave the driver to the operator; empty if it can."""
    with_driver = [
        host.host for host in fleet.ascend if host.driver.state != "bare" or host.facts["driver"]["unfinished"]
    ]
    strangers = fleet.strangers()
    unseen = [
        node.name for node in strangers if labels.may_have_card(node) or (fleet.run.limited and not node.control_plane)
    ]
    if with_driver:
        return f"there is already a driver on {listing(with_driver)}"
    if fleet.unobserved or unseen:
        return f"{listing([host.host for host in fleet.unobserved] or unseen)} could not be checked for a driver"
    if len(choosing.driver_versions(fleet.ascend)) > 1:
        return "the nodes need different driver versions, and an operator has one"
    trial = _plan_nodes(replace(fleet, cards=fleet.ascend), "operator", Run())
    failed = [f"{host} ({plan.problems[0].code})" for host, plan in trial.nodes.items() if plan.problems]
    return f"{listing(failed)} did not pass preflight for the operator" if failed else ""


