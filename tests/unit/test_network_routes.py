import pytest

from plugins.module_utils.ascend import roce, state
from plugins.module_utils.base import records
from plugins.module_utils.base.errors import NodeError
from plugins.module_utils.base.programs import Output
from plugins.plugin_utils.features.network import changes, routes
from plugins.plugin_utils.features.network.fleet import Member
from plugins.plugin_utils.features.network.ports import Config, Port


def configs(*subnets):
    return [Config(f"10.0.{subnet}.{10 + n}", "255.255.255.0", f"10.0.{subnet}.1") for n, subnet in enumerate(subnets)]


def planned(wanted, stored=None, lines=(), needed=True):
    ports = [Port(n, item, item, mac=f"02:00:00:00:00:0{n}") for n, item in enumerate(stored or wanted)]
    member = Member("a", "a", ports, needs_routes=needed, conf="\n".join(lines), wanted=dict(enumerate(wanted)))
    changes.plan(member)
    step = member.plan.find(changes.SetAddresses)
    return step.routes if step else []


@pytest.mark.parametrize(
    ("chip", "board", "needed"), [("910", "0x02", True), ("910", "0xC0", False), ("a3", "", True), ("910b", "", False)]
)
def test_which_boards_get_routes(chip, board, needed):
    assert routes.are_needed(chip, [f"\tBoard ID   : {board}\n"]) is needed
    assert bool(planned(configs(0), needed=needed)) is needed


def test_on_several_networks_each_chip_has_a_rule_and_a_default_route():
    assert planned(configs(0, 1))[2:] == [
        "ip_rule_1=add from 10.0.1.11 table 101",
        "ip_route_1=add 0.0.0.0/0 via 10.0.1.1 dev eth1 table 101",
    ]


def test_on_one_network_also_a_subnet_route_and_arp_entries_within_its_group():
    assert planned(configs(0, 0, 0, 0, 0, 0))[-2:] == [
        "ip_route_5=add 10.0.0.0/24 via 10.0.0.15 dev eth5 table 105",
        "arp_5=-i eth5 -s 10.0.0.14 02:00:00:00:00:04",
    ]


def test_our_routes_follow_the_addresses_and_other_peoples_stay():
    old, new = configs(0, 0), configs(7, 7)
    assert planned(old, lines=planned(old)) == []
    assert planned(new, stored=old, lines=planned(old)) == planned(new)
    assert planned(new, stored=old, lines=["ip_rule_0=add from 10.0.0.10 table 7"]) == []


def test_routes_that_the_tool_refuses_do_not_stay_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "STATE_DIR", tmp_path)
    monkeypatch.setattr(roce, "CONF", tmp_path / "hccn.conf")
    roce.CONF.write_text("ip_rule_0=old\ndscp_tc_0=33:2,\n")
    monkeypatch.setattr(state, "run_tool", lambda *_: Output(1, "dev:0 recovery fail"))
    with pytest.raises(NodeError, match="dev:0 recovery fail"):
        roce.configure([], {}, ["ip_rule_0=new"])
    assert roce.CONF.read_text() == "ip_rule_0=old\ndscp_tc_0=33:2,\n"
    monkeypatch.setattr(state, "run_tool", lambda *_: Output(0, "dev:0 recovery success"))
    roce.configure([], {}, ["ip_rule_0=new"])
    assert roce.CONF.read_text() == "dscp_tc_0=33:2,\nip_rule_0=new\n"
