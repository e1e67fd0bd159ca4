"""Bundles against Open vSwitch. The client's and the server's VLANs share the one bundle."""

import contextlib
import json
import os
import re
import signal

import pytest

from benchmark import open_vswitch
from benchmark.__main__ import main as bench
from benchmark.hosts import Host
from lab.firewall import Firewall
from lab.network import LAN, SERVER, WAN, Network, lab_config
from lab.pair import PairNetwork, pair_config
from lab.programs import output_of
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until

TAPS = ["link0", "link1"]
DEVICES = [f"net_tap{10 + i},iface={tap}" for i, tap in enumerate(TAPS)]
VLANS = [(LAN, 10), (WAN, 20)]


def bundle_config(**keys):
    config = lab_config(ports={"trunk": {"bundle": {"devices": DEVICES} | keys}})
    del config["interfaces"]["servers"]
    for link, vlan in VLANS:
        config["interfaces"][link.interface] |= {"port": "trunk", "vlan": vlan}
    return config


def switch_in(host):
    return open_vswitch.running(Host(("ip", "netns", "exec", host.namespace)))


def trunk(firewall):
    [port] = [port for port in firewall.ask("show", "ports")["ports"] if port["name"] == "trunk"]
    return port


def states(firewall):
    return [link["state"] for link in trunk(firewall)["bundle"]["links"]]


def wait_for_states(firewall, *expected):
    try:
        wait_until(lambda: states(firewall) == list(expected), f"the links to be {expected}")
    except AssertionError as failure:
        failure.add_note(f"The port is {trunk(firewall)}")
        raise


class Rack:
    def __init__(self, network, switch, firewall):
        self.network, self.switch, self.firewall = network, switch, firewall

    def wait_for_lacp(self, *expected):
        wait_for_states(self.firewall, *expected)
        enabled = expected.count("active")
        wait_until(lambda: self.switch.enabled_links("bundle") == enabled, "the switch to agree")

    def talk(self, kind, port, version=4):
        return kind(self.network.client, self.network.server, (SERVER[version], port))

    @contextlib.contextmanager
    def unplugged(self, tap):
        """The tap's driver writes its flags back as the link goes, and so can raise it again."""
        chassis = self.network.chassis

        def stays_down():
            chassis.ip(f"link set {tap} down")
            is_noticed = states(self.firewall)[TAPS.index(tap)] == "down"
            return is_noticed and not chassis.ip(f"link show {tap} up")

        try:
            wait_until(stays_down, f"{tap} to stay down")
            yield
        finally:
            chassis.ip(f"link set {tap} up")

    @contextlib.contextmanager
    def setting(self, path, value):
        output_of(self.firewall.command("set", f"ports/trunk/{path}", value))
        try:
            yield
        finally:
            output_of(self.firewall.command("delete", f"ports/trunk/{path}"))


@contextlib.contextmanager
def rack_with(config):
    with (
        Network(taps=False) as network,
        switch_in(network.chassis) as switch,
        Firewall(network.chassis) as firewall,
    ):
        for host in (network.client, network.server):
            output_of(host.run("ethtool", "--offload", "eth0", "tx", "off"))
        for link, vlan in VLANS:
            switch.add_port(link.port, f"tag={vlan}")
        firewall.start(config)
        yield Rack(network, switch, firewall)


@pytest.mark.usefixtures("root")
class TestLacp:
    @pytest.fixture(scope="class")
    def formed(self):
        with rack_with(bundle_config()) as rack:
            wait_for_states(rack.firewall, "no-partner", "no-partner")
            assert trunk(rack.firewall)["link"] == "down"
            rack.switch.add_bundle("bundle", TAPS)
            yield rack

    @pytest.fixture
    def rack(self, formed):
        formed.wait_for_lacp("active", "active")
        return formed

    def test_each_end_knows_the_other(self, rack):
        port, theirs = trunk(rack.firewall), rack.switch.ask("lacp/show bundle")
        system = re.search(r"sys_id: (\S+)", theirs)[1]
        links = port["bundle"]["links"]
        assert (port["link"], port["driver"]) == ("up", "net_bonding")
        assert [link["partner"]["system"] for link in links] == [system] * 2
        assert re.findall(r"partner sys_id: (\S+)", theirs) == [links[0]["actor"]["system"]] * 2
        shown = output_of(rack.firewall.command("show", "ports"))
        assert "Bundle trunk (lacp): 2 of 2 links work, and it needs 1." in shown
        assert re.search(rf"active .* {system} .*{DEVICES[1]}", shown)

    def test_tagged_flows_spread_over_the_links(self, rack, version):
        before = trunk(rack.firewall)["bundle"]["links"]
        for _ in range(16):
            with rack.talk(Tcp, 5000, version) as talk:
                assert talk.open().echo(20_000)
        for old, new in zip(before, trunk(rack.firewall)["bundle"]["links"], strict=True):
            assert new["sent"]["bytes"] - old["sent"]["bytes"] > 40_000

    def test_connections_outlive_each_link(self, rack):
        with contextlib.ExitStack() as stack:
            talks = [stack.enter_context(rack.talk(Tcp, 5100 + i)).open() for i in range(8)]
            for tap, left in zip(TAPS, (("down", "active"), ("active", "down")), strict=True):
                with rack.unplugged(tap):
                    rack.wait_for_lacp(*left)
                    assert trunk(rack.firewall)["link"] == "up"
                    assert all(talk.echo() for talk in talks)
                rack.wait_for_lacp("active", "active")
                assert all(talk.echo() for talk in talks)

    def test_below_its_minimum_the_port_is_down_at_both_ends(self, rack):
        with rack.setting("bundle/min-links", 2):
            with rack.unplugged(TAPS[0]):
                rack.wait_for_lacp("down", "too-few")
                assert trunk(rack.firewall)["link"] == "down"
            rack.wait_for_lacp("active", "active")
            assert trunk(rack.firewall)["link"] == "up"

    def test_at_the_fast_rate_a_silent_partner_is_given_up(self, rack):
        pid = int(rack.switch.host.run('cat "$OVS_RUNDIR/ovs-vswitchd.pid"'))
        with rack.setting("bundle/lacp-rate", "fast"):
            wait_until(
                lambda: rack.switch.ask("lacp/show").count("partner state: activity timeout") == 2,
                "the switch to hear of the rate",
            )
            os.kill(pid, signal.SIGSTOP)
            try:
                wait_for_states(rack.firewall, "no-partner", "no-partner")
                assert trunk(rack.firewall)["link"] == "down"
            finally:
                os.kill(pid, signal.SIGCONT)

    def test_disabling_the_port_lowers_every_link(self, rack):
        with rack.setting("disabled", "true"):
            rack.wait_for_lacp("down", "down")
        rack.wait_for_lacp("active", "active")

    @pytest.mark.parametrize(
        ("change", "paths"),
        [
            ({"min-links": 2, "lacp-rate": "fast"}, []),
            ({"mode": "active-backup"}, ["ports/trunk/bundle/mode"]),
            ({"devices": DEVICES[:1]}, ["ports/trunk/bundle/devices"]),
        ],
    )
    def test_a_preview_tells_what_needs_a_restart(self, rack, tmp_path, change, paths):
        file = tmp_path / "next.json"
        file.write_text(json.dumps(bundle_config(**change)))
        assert rack.firewall.ask("commit", "--preview", file)["needs-restart"] == paths


@pytest.mark.usefixtures("root")
def test_a_backup_link_takes_over_and_tells_the_switch():
    with rack_with(bundle_config(mode="active-backup")) as rack:
        firewall = rack.firewall
        for tap in TAPS:
            rack.switch.add_port(tap)
        wait_for_states(firewall, "active", "backup")
        mac = trunk(firewall)["mac"]

        def is_learned_on(tap):
            number = rack.switch.host.run(f"ovs-vsctl get interface {tap} ofport").strip()
            places = re.findall(rf"(\d+) +(\d+) +{mac}", rack.switch.ask("fdb/show switch"))
            return sorted(places) == [(number, str(vlan)) for _, vlan in VLANS]

        with rack.talk(Udp, 5200) as talk:
            assert talk.open().echo()
            assert is_learned_on(TAPS[0])
            # The switch has flooded ARP questions to the backup, which must not keep them.
            wait_until(
                lambda: trunk(firewall)["bundle"]["links"][1]["received"]["packets"],
                "the backup link to be drained",
            )
            with rack.unplugged(TAPS[0]):
                wait_for_states(firewall, "down", "active")
                wait_until(lambda: is_learned_on(TAPS[1]), "the switch to learn, with no traffic")
                assert talk.echo()
            wait_for_states(firewall, "backup", "active")
            assert talk.echo()
        with rack.setting("bundle/min-links", 2), rack.unplugged(TAPS[0]):
            wait_until(lambda: trunk(firewall)["link"] == "down", "the port to count as down")


@pytest.mark.usefixtures("root")
def test_members_of_a_pair_are_two_lacp_systems_and_watch_their_bundles():
    config = pair_config()
    config["ports"]["trunk"] = {"bundle": {"min-links": 2}}
    config["interfaces"]["spare"] = {"port": "trunk", "zone": "dmz", "addresses": ["10.9.0.1/24"]}
    for member in config["cluster"]["members"].values():
        # As in cloned machines, the devices of both have the same addresses.
        devices = [f"{device},mac=02:00:00:00:09:0{i}" for i, device in enumerate(DEVICES)]
        member["ports"] = {"trunk": {"bundle": {"devices": devices}}}
    with PairNetwork() as network, contextlib.ExitStack() as stack:
        members = [stack.enter_context(network.member(name)) for name in network.nodes]
        for member in members:
            switch = stack.enter_context(switch_in(member.chassis))
            member.start(config)
            switch.add_bundle("bundle", TAPS)
        master, standby = network.settle(*members)
        for member in members:
            wait_for_states(member, "active", "active")
        ports = [trunk(member) for member in members]
        assert len({port["mac"] for port in ports}) == 1
        assert len({port["bundle"]["links"][0]["actor"]["system"] for port in ports}) == 2
        with master.unplugged(TAPS[0]):
            standby.wait_for_role("master")
            assert master.watched("port/trunk") == "down"


@pytest.mark.usefixtures("root")
def test_the_benchmark_reports_both_modes(tmp_path):
    assert bench(["network-bundle", "--quick", "--failovers", "1", "--out", str(tmp_path)]) == 0
    topics = json.loads((tmp_path / "results.json").read_text())["topics"]
    [table] = topics["network-bundle"]["tables"]
    figures = {row["label"]: row["figures"]["Turnpike"]["value"] for row in table["rows"]}
    assert figures["LACP, sent: median gap"] > 0
    assert figures["Active/backup, sent: median gap"] > 0
