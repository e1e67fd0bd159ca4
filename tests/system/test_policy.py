"""What policies and zones let through, refuse and answer."""

import pytest

from lab.network import CLIENT, INSIDE, LAN, OUTBOUND, OUTSIDE, SERVER, lab_config
from lab.traffic import Tcp, Udp

pytestmark = pytest.mark.usefixtures("firewall")

DENIED_PORT, REJECTED_PORT = 23, 25
ADMINISTRATOR = {version: LAN.address(version, 9) for version in (4, 6)}
DESTINATION_UNREACHABLE = {4: 3, 6: 1}


@pytest.fixture(scope="module")
def config():
    return lab_config(
        addresses={"administrator": list(ADMINISTRATOR.values()), "staff": ["administrator"]},
        services={
            "denied": {"match": [f"tcp/{DENIED_PORT}", f"udp/{DENIED_PORT}"]},
            "rejected": {"match": [f"tcp/{REJECTED_PORT}", f"udp/{REJECTED_PORT}"]},
        },
        policies=[
            {"name": "staff", "source": ["staff"], "action": "permit"},
            {"name": "deny", "service": ["denied"], "action": "deny"},
            {"name": "reject", "service": ["rejected"], "action": "reject"},
            OUTBOUND,
        ],
    )


@pytest.mark.parametrize("protocol", [Tcp, Udp])
def test_deny_drops(network, firewall, version, protocol):
    with protocol(network.client, network.server, (SERVER[version], DENIED_PORT)) as talk:
        with firewall.dropping("policy-deny"):
            talk.knock()
        assert not talk.has_reached_server()


@pytest.mark.parametrize("protocol", [Tcp, Udp])
def test_default_policy_keeps_the_outside_out(network, firewall, version, protocol):
    with protocol(network.server, network.client, (CLIENT[version], 5000)) as talk:
        with firewall.dropping("policy-deny"):
            talk.knock()
        assert not talk.has_reached_server()


def test_first_match_wins(network, firewall, version):
    to = (SERVER[version], DENIED_PORT)
    network.client.add_address(ADMINISTRATOR[version])
    with Tcp(network.client, network.server, to, source=ADMINISTRATOR[version]) as talk:
        assert talk.open().echo()
        assert firewall.session(talk)["policy"] == "staff"


def test_reject_resets_tcp_and_opens_no_session(network, firewall, version):
    opened = firewall.status()["sessions"]["opened"]
    with (
        Tcp(network.client, network.server, (SERVER[version], REJECTED_PORT)) as talk,
        firewall.dropping("policy-reject"),
        pytest.raises(ConnectionRefusedError),
    ):
        talk.open()
    assert firewall.status()["sessions"]["opened"] == opened


def test_reject_answers_udp_with_an_icmp_error(network, version):
    with Udp(network.client, network.server, (SERVER[version], REJECTED_PORT)) as talk:
        assert talk.provoke_error().type == DESTINATION_UNREACHABLE[version]
        assert not talk.has_reached_server()


def test_firewall_answers_ping_where_the_zone_allows(network, version):
    assert network.client.ping(INSIDE[version])


def test_firewall_ignores_ping_elsewhere(network, firewall, version):
    with firewall.dropping("host-denied"):
        network.server.ping_in_vain(OUTSIDE[version])
