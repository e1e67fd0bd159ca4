"""Routing between real hosts, which learn of the firewall only through ARP and ND."""

import pytest

from lab.network import BACKEND, CLIENT, DMZ, INSIDE, LAN, OUTSIDE, SERVER, WAN, lab_config
from lab.traffic import Tcp, Udp

pytestmark = pytest.mark.usefixtures("firewall")

REMOTE = {4: "198.51.100.7", 6: "2001:db8:c::7"}
DISCARDED = {4: "198.51.100.200", 6: "2001:db8:c::200"}
UNROUTED = {4: "198.19.0.7", 6: "2001:db8:e::7"}


@pytest.fixture(scope="module")
def config():
    return lab_config(
        routes=[
            {"prefix": "198.51.100.0/24", "via": SERVER[4]},
            {"prefix": "2001:db8:c::/64", "via": SERVER[6]},
            {"prefix": f"{DISCARDED[4]}/32", "via": "discard"},
            {"prefix": f"{DISCARDED[6]}/128", "via": "discard"},
        ]
    )


def test_ping_crosses(network, version):
    assert network.client.ping(SERVER[version])
    assert network.client.ping(BACKEND[version])


@pytest.mark.parametrize(("protocol", "size"), [(Tcp, 2_000_000), (Udp, 1400)])
def test_data_crosses_unchanged(network, version, protocol, size):
    with protocol(network.client, network.server, (SERVER[version], 5000)) as talk:
        assert talk.open().echo(size)
        assert talk.seen_source == (CLIENT[version], talk.source.port)


def test_first_packet_waits_for_its_next_hop(network, version):
    stranger = WAN.address(version, 33)
    network.server.add_address(stranger)
    with Udp(network.client, network.server, (stranger, 5000)) as talk:
        talk.knock(size=3)
        assert talk.server.recv(100) == bytes(3)


def test_hosts_resolve_the_firewall(network, version):
    for host in (network.client, network.server):
        host.ip("neighbour flush all")
    assert network.client.ping(SERVER[version])
    assert LAN.firewall_mac in network.client.ip(f"neighbour show {INSIDE[version]}")
    assert WAN.firewall_mac in network.server.ip(f"neighbour show {OUTSIDE[version]}")


def test_static_route_leads_through_its_next_hop(network, version):
    network.server.add_address(REMOTE[version], device="lo")
    # It must not answer ARP for the remote address, or a direct delivery would pass too.
    network.server.sysctl("net.ipv4.conf.eth0.arp_ignore", 1)
    assert network.client.ping(REMOTE[version])


@pytest.mark.parametrize(
    ("destination", "reason"), [(DISCARDED, "discard-route"), (UNROUTED, "no-route")]
)
def test_unroutable_packet_is_counted(network, firewall, version, destination, reason):
    with firewall.dropping(reason):
        network.client.ping_in_vain(destination[version])


def test_silent_neighbour_is_given_up(network, firewall):
    with firewall.dropping("neighbor-unreachable"):
        network.client.ping_in_vain(WAN.address(4, 99))


def test_source_from_another_zone_is_dropped(network, firewall, version):
    forged = DMZ.address(version, 20)
    network.client.add_address(forged, device="lo")
    with Udp(network.client, network.server, (SERVER[version], 5000), source=forged) as talk:
        with firewall.dropping("no-return-route"):
            talk.knock()
        assert not talk.has_reached_server()
