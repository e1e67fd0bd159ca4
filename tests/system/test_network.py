"""Transparent mode between Linux hosts, with the third link routed to the bridge."""

import contextlib
import json

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Dot1Q, Ether

from lab.network import BACKEND, CLIENT, DMZ, INSIDE, LAN, WAN, lab_config
from lab.traffic import Tcp, Udp
from lab.wire import Wire

# The server joins the client's subnet.
PEER = {version: LAN.address(version, 3) for version in (4, 6)}


@pytest.fixture(scope="module")
def config(network):
    for address in LAN.addresses_with_lengths(3):
        network.server.ip(f"address add {address} dev eth0")
    config = lab_config(bridges={"office": {}})
    config["zones"]["office"] = {"host-inbound": ["ping"], "router": "office"}
    config["routers"] = {"office": {"routes": [{"prefix": "0.0.0.0/0", "via": "router/default"}]}}
    config["interfaces"] |= {
        "inside": {"port": LAN.port, "zone": "trust", "bridge": "office"},
        "outside": {"port": WAN.port, "zone": "untrust", "bridge": "office"},
        "gateway": {
            "bridge": "office",
            "zone": "office",
            "addresses": LAN.addresses_with_lengths(1),
        },
    }
    config["policies"] = [{"name": "outbound", "from": ["trust", "office"], "action": "permit"}]
    return config


def explained(firewall, *words):
    return {step["step"]: step for step in firewall.ask("explain", *words)["steps"]}


@pytest.mark.parametrize("transport", [Tcp, Udp])
def test_hosts_talk_across_and_see_each_others_macs(network, firewall, version, transport):
    with transport(network.client, network.server, (PEER[version], 5000)) as talk:
        assert talk.open().echo(5000)
        assert talk.echo()
        assert talk.seen_source == talk.source
        assert firewall.session(talk)["policy"] == "outbound"
    [neighbor] = json.loads(network.client.ip(f"-json neighbor show {PEER[version]}"))
    assert neighbor["lladdr"] == WAN.host_mac


def test_the_other_direction_is_denied(network, firewall, version):
    with firewall.dropping("policy-deny"):
        network.server.ping_in_vain(CLIENT[version])


def test_a_tag_and_a_last_hop_cross_as_they_are(network, firewall):
    frame = (
        Ether(src=LAN.host_mac, dst=WAN.host_mac)
        / Dot1Q(vlan=77, prio=5)
        / IP(src="10.7.0.1", dst="10.7.0.2", ttl=1)
        / UDP(sport=4000, dport=5000)
        / bytes(40)
    )
    with (
        contextlib.closing(Wire(network.client)) as near,
        contextlib.closing(Wire(network.server)) as far,
    ):
        for _ in range(3):
            near.send(frame)
            assert bytes(far.receive(Dot1Q)) == bytes(frame)
    stations = firewall.ask("show", "stations")["stations"]
    assert {(s["interface"], s["vlan"]) for s in stations if s["vlan"]} == {("inside", 77)}


def test_the_routed_interface_answers_and_leads_to_another_router(network, firewall, version):
    assert network.client.ping(INSIDE[version])
    with Tcp(network.client, network.backend, (BACKEND[4], 5001)) as talk:
        assert talk.open().echo(100_000)
        assert firewall.session(talk)["policy"] == "outbound"


def test_explain_tells_of_bridges_and_routers(firewall):
    across = explained(firewall, "tcp", PEER[4], f"{CLIENT[4]}:22", "--interface", "outside")
    assert across["bridge"]["decision"] == "by inside in zone trust"
    assert across["policy"]["rule"] == "default-policy"
    routed = explained(firewall, "tcp", CLIENT[4], f"{BACKEND[4]}:22", "--interface", "gateway")
    assert (routed["router"]["rule"], routed["route"]["rule"]) == ("default", "192.0.2.0/24")


def test_show_routes_names_each_router(firewall):
    routes = firewall.ask("show", "routes", "--router", "office", "--prefix", "0.0.0.0/0")["routes"]
    assert routes[0]["next-router"] == "default"
    assert {route["router"] for route in routes} == {"office"}
    assert f"directly on {DMZ.interface}" in firewall.command("show", "routes").stdout
    assert firewall.command("show", "routes", "--router", "nowhere").returncode != 0
