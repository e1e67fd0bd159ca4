"""What traceroute relies on: errors from the firewall and from beyond it, through source NAT."""

import pytest

from lab.network import INSIDE, MASQUERADE, SERVER, WAN, lab_config
from lab.traffic import IcmpError, Udp

pytestmark = pytest.mark.usefixtures("firewall")

TIME_EXCEEDED = {4: (11, 0), 6: (3, 0)}
PORT_UNREACHABLE = {4: (3, 3), 6: (1, 4)}
BEYOND_SERVER = {4: "198.51.100.7", 6: "2001:db8:c::7"}


@pytest.fixture(scope="module")
def config():
    routes = [{"prefix": "0.0.0.0/0", "via": SERVER[4]}, {"prefix": "::/0", "via": SERVER[6]}]
    return lab_config(routes=routes, nat={"source": [MASQUERADE]})


@pytest.fixture(scope="module", autouse=True)
def server_is_a_router(network):
    network.server.sysctl("net.ipv4.ip_forward", 1)
    network.server.sysctl("net.ipv6.conf.all.forwarding", 1)
    for version, address in BEYOND_SERVER.items():
        network.server.ip(f"route add {address} via {WAN.address(version, 3)}")


@pytest.mark.parametrize(("hops", "router"), [(1, INSIDE), (2, SERVER)])
def test_each_hop_reports_an_expired_packet(network, version, hops, router):
    to, unused = (BEYOND_SERVER[version], 33434), (SERVER[version], 0)
    with Udp(network.client, network.server, to, listen=unused) as probe:
        probe.limit_hops(hops)
        assert probe.provoke_error() == IcmpError(router[version], *TIME_EXCEEDED[version])


def test_packet_of_an_express_session_expires_too(network, firewall, version):
    with Udp(network.client, network.server, (SERVER[version], 5000)) as talk:
        assert talk.open().echo()
        talk.limit_hops(1)
        with firewall.dropping("ttl-expired"):
            assert talk.provoke_error() == IcmpError(INSIDE[version], *TIME_EXCEEDED[version])


def test_closed_port_is_reported_to_the_client(network, version):
    with Udp(network.client, network.server, (SERVER[version], 33435)) as probe:
        probe.server.close()
        assert probe.provoke_error() == IcmpError(SERVER[version], *PORT_UNREACHABLE[version])
