"""A link with a small MTU, of which neither host has been told."""

import socket

import pytest

from lab.network import BACKEND, INSIDE, lab_config
from lab.traffic import IcmpError, Tcp, Udp

pytestmark = pytest.mark.usefixtures("firewall")

MTU = 1400
IP_HEADER = {4: 20, 6: 40}
UDP_HEADER, TCP_HEADER, TCP_TIMESTAMPS = 8, 20, 12
TOO_BIG = {4: (3, 4), 6: (2, 0)}


@pytest.fixture(scope="module")
def config():
    config = lab_config()
    config["interfaces"]["servers"]["mtu"] = MTU
    return config


@pytest.fixture(autouse=True)
def path_mtu_is_unknown(network, version):
    network.client.ip(f"-{version} route flush cache")


def test_path_mtu_discovery(network, firewall, version):
    largest = MTU - IP_HEADER[version] - UDP_HEADER
    with Udp(network.client, network.backend, (BACKEND[version], 5000)) as talk:
        assert talk.open().echo(largest)
        with firewall.dropping("too-big"):
            error = talk.provoke_error(largest + 1)
        assert error == IcmpError(INSIDE[version], *TOO_BIG[version], mtu=MTU)

        # The client has learnt the MTU, and now fragments by itself.
        talk.knock(largest + 1)
        assert talk.server.recv(65535) == bytes(largest + 1)


def test_mss_is_clamped_in_both_directions(network, firewall, version):
    fitting = MTU - IP_HEADER[version] - TCP_HEADER - TCP_TIMESTAMPS
    too_big = firewall.drops()["too-big"]
    with Tcp(network.client, network.backend, (BACKEND[version], 5000)) as talk:
        assert talk.open().echo(200_000)
        for end in (talk.client, talk.server):
            assert end.getsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG) == fitting
    assert firewall.drops()["too-big"] == too_big
