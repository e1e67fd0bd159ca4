"""Every kind of NAT, judged by the addresses that the hosts' own sockets report."""

import pytest

from lab.network import BACKEND, CLIENT, INSIDE, OUTBOUND, OUTSIDE, SERVER, WAN, lab_config
from lab.traffic import Tcp, Udp

pytestmark = pytest.mark.usefixtures("firewall")
each_protocol = pytest.mark.parametrize("protocol", [Tcp, Udp])

# The server's port picks the source rule.
POOL_PORT, INTERFACE_PORT, PLAIN_PORT, EXEMPT_PORT, NARROW_PORT = range(5000, 5005)

POOL = {4: "203.0.113.100", 6: "2001:db8:b::100"}
PLAIN_POOL, NARROW_POOL = "203.0.113.101", "203.0.113.102"
PUBLISHED, HAIRPIN = "203.0.113.80", "203.0.113.82"
COLLEAGUE = "198.18.0.3"
STATIC_PAIRS = [("203.0.113.65", "192.0.2.9"), ("203.0.113.70", "192.0.2.14")]


def rule(name, port, translate, **match):
    service = [f"tcp/{port}", f"udp/{port}"]
    return {"name": name, "service": service, "translate": translate, **match}


@pytest.fixture(scope="module")
def config():
    published, hairpin = {"address": BACKEND[4], "port": 80}, {"address": COLLEAGUE, "port": 22}
    return lab_config(
        policies=[
            OUTBOUND,
            {"name": "from-dmz", "from": ["dmz"], "to": ["untrust"], "action": "permit"},
            # It names the internal addresses: policies see a packet after destination NAT.
            {"name": "to-dmz", "destination": ["192.0.2.0/28"], "action": "permit"},
        ],
        nat={
            "pools": {
                "office": {"addresses": list(POOL.values())},
                "plain": {"addresses": [PLAIN_POOL], "port-translation": False},
                "narrow": {"addresses": [NARROW_POOL], "port-range": "2000-2001"},
            },
            "static": [
                {
                    "name": "block",
                    "from": ["untrust"],
                    "external": "203.0.113.64/29",
                    "internal": "192.0.2.8/29",
                }
            ],
            "destination": [
                rule("published", 8080, published, destination=[PUBLISHED]),
                rule("hairpin", 2222, hairpin, destination=[HAIRPIN]),
            ],
            "source": [
                {"name": "hairpin", "from": ["trust"], "to": ["trust"], "translate": "interface"},
                rule("interface", INTERFACE_PORT, "interface"),
                rule("plain", PLAIN_PORT, {"pool": "plain"}),
                rule("exempt", EXEMPT_PORT, "off"),
                rule("narrow", NARROW_PORT, {"pool": "narrow"}),
                {"name": "office", "from": ["trust"], "translate": {"pool": "office"}},
            ],
        },
    )


@pytest.fixture(scope="module", autouse=True)
def extra_addresses(network):
    network.client.add_address(COLLEAGUE)
    for _, internal in STATIC_PAIRS:
        network.backend.add_address(internal)


@each_protocol
@pytest.mark.parametrize(
    ("port", "seen"),
    [(POOL_PORT, POOL), (INTERFACE_PORT, OUTSIDE), (EXEMPT_PORT, CLIENT)],
    ids=["pool", "interface", "exemption"],
)
def test_source_nat_keeps_a_free_port(network, version, protocol, port, seen):
    with protocol(network.client, network.server, (SERVER[version], port)) as talk:
        assert talk.open().echo(1400)
        assert talk.seen_source == (seen[version], talk.source.port)


def test_firewall_answers_arp_and_nd_for_its_pool(network, version):
    network.server.ip("neighbour flush all")
    assert network.client.ping(SERVER[version])
    assert WAN.firewall_mac in network.server.ip(f"neighbour show {POOL[version]}")


@each_protocol
def test_clients_with_one_port_get_different_ones(network, protocol):
    ends = (network.client, network.server, (SERVER[4], POOL_PORT))
    with protocol(*ends) as first:
        first.open()
        with protocol(*ends, source=COLLEAGUE, source_port=first.source.port) as second:
            assert second.open().echo()
            assert first.echo()
            assert second.seen_source.address == POOL[4]
            assert second.seen_source.port != first.seen_source.port


def test_pool_without_port_translation_refuses_to_change_a_port(network, firewall):
    ends = (network.client, network.server, (SERVER[4], PLAIN_PORT))
    with Udp(*ends) as first:
        assert first.open().echo()
        assert first.seen_source == (PLAIN_POOL, first.source.port)
        with Udp(*ends, source=COLLEAGUE, source_port=first.source.port) as second:
            with firewall.dropping("nat-exhausted"):
                second.knock()
            assert not second.has_reached_server()


def test_full_pool_refuses_only_new_flows(network, firewall):
    ends = (network.client, network.server, (SERVER[4], NARROW_PORT))
    with Udp(*ends).open() as first, Udp(*ends).open() as second, Udp(*ends) as third:
        assert {first.seen_source.port, second.seen_source.port} == {2000, 2001}
        with firewall.dropping("nat-exhausted"):
            third.knock()
        assert not third.has_reached_server()
        assert first.echo()
        assert second.echo()


@each_protocol
def test_destination_nat_changes_address_and_port(network, protocol):
    to, listen = (PUBLISHED, 8080), (BACKEND[4], 80)
    with protocol(network.server, network.backend, to, listen) as talk:
        assert talk.open().echo()
        assert talk.seen_source == talk.source


@pytest.mark.parametrize(("external", "internal"), STATIC_PAIRS)
def test_static_nat_maps_a_prefix_both_ways(network, external, internal):
    with Tcp(network.server, network.backend, (external, 80), listen=(internal, 80)) as inbound:
        assert inbound.open().echo()
    with Tcp(network.backend, network.server, (SERVER[4], 80), source=internal) as outbound:
        assert outbound.open().echo()
        assert outbound.seen_source == (external, outbound.source.port)


@each_protocol
def test_hairpin_brings_replies_back_through_the_firewall(network, protocol):
    with protocol(network.client, network.client, (HAIRPIN, 2222), (COLLEAGUE, 22)) as talk:
        assert talk.open().echo()
        assert talk.seen_source.address == INSIDE[4]


def test_session_shows_both_sides_of_the_translation(network, firewall):
    with Tcp(network.client, network.server, (SERVER[4], POOL_PORT)) as talk:
        session = firewall.session(talk.open())
        ports = {"source-port": talk.source.port, "destination-port": POOL_PORT}
    assert session["original"] == {"source": CLIENT[4], "destination": SERVER[4], **ports}
    assert session["translated"] == {"source": POOL[4], "destination": SERVER[4], **ports}
