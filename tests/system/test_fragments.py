"""Datagrams larger than the links, which the firewall must put together and split again."""

import pytest

from lab.network import BACKEND, CLIENT, MASQUERADE, OUTSIDE, SERVER, lab_config
from lab.traffic import Udp

pytestmark = pytest.mark.usefixtures("firewall")
each_size = pytest.mark.parametrize("size", [1473, 9000, 65000])

SMALL_MTU = 1280


@pytest.fixture(scope="module")
def config():
    config = lab_config(nat={"source": [MASQUERADE]})
    config["interfaces"]["servers"]["mtu"] = SMALL_MTU
    return config


@each_size
def test_large_ping_crosses_nat(network, version, size):
    assert network.client.ping(SERVER[version], "-s", size)


@each_size
def test_large_datagram_crosses_nat(network, version, size):
    with Udp(network.client, network.server, (SERVER[version], 5000)) as talk:
        assert talk.open().echo(size)
        assert talk.seen_source.address == OUTSIDE[version]


@pytest.mark.parametrize("size", [1400, 9000])
def test_ipv4_is_split_to_fit_a_smaller_link(network, size):
    # A veth drops what exceeds its MTU, so a reply shows that every piece fitted.
    network.backend.ip(f"link set eth0 mtu {SMALL_MTU}")
    assert network.client.ping(BACKEND[4], "-M", "dont", "-s", size)


def test_fragments_get_no_way_around_the_policy(network, firewall, version):
    with Udp(network.server, network.client, (CLIENT[version], 5000)) as talk:
        with firewall.dropping("policy-deny"):
            talk.knock(size=9000)
        assert not talk.has_reached_server()
