"""Which packets go express under each of a policy's modes."""

import pytest

from lab.network import MASQUERADE, SERVER, lab_config
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until

PORTS = {"both": 5000, "to-server": 5001, "to-client": 5002, "off": 5003}
EXPRESS_DIRECTIONS = {
    "both": {"to-server", "to-client"},
    "to-server": {"to-server"},
    "to-client": {"to-client"},
    "off": set(),
}
ROUNDS = 50


@pytest.fixture(scope="module")
def config():
    policies = [
        {
            "name": f"express-{mode}",
            "service": [f"tcp/{port}", f"udp/{port}"],
            "action": "permit",
            "express": mode,
        }
        for mode, port in PORTS.items()
    ]
    return lab_config(policies=policies, nat={"source": [MASQUERADE]})


def paths_taken(firewall, since, packets):
    """How many went express and how many slow, once the counters have caught up with `packets`."""

    def growth():
        now = firewall.status()["packets"]
        grown = (now["express"] - since["express"], now["slow"] - since["slow"])
        return grown if sum(grown) >= packets else None

    return wait_until(growth, f"{packets} packets to be counted")


@pytest.mark.parametrize("mode", PORTS)
def test_counters_follow_the_mode(network, firewall, version, mode):
    express = ROUNDS * len(EXPRESS_DIRECTIONS[mode])
    with Udp(network.client, network.server, (SERVER[version], PORTS[mode])) as talk:
        assert talk.open().echo()
        before = firewall.status()["packets"]
        assert all(talk.echo() for _ in range(ROUNDS))
    assert paths_taken(firewall, before, 2 * ROUNDS) == (express, 2 * ROUNDS - express)


def test_one_way_udp_goes_express_and_is_counted_in_its_session(network, firewall):
    with Udp(network.client, network.server, (SERVER[4], PORTS["both"])) as talk:
        opening = firewall.session(talk.open())["to-server"]
        before = firewall.status()["packets"]
        for _ in range(ROUNDS):
            assert talk.carry(talk.client, talk.server, bytes(72)) == bytes(72)
        assert paths_taken(firewall, before, ROUNDS) == (ROUNDS, 0)
        session = firewall.session(talk)
    assert session["to-server"]["packets"] == 1 + ROUNDS
    assert session["to-server"]["bytes"] == opening["bytes"] + ROUNDS * 100
    assert session["to-client"]["packets"] == 0


@pytest.mark.parametrize("mode", PORTS)
def test_session_shows_the_mode_and_says_why(network, firewall, mode):
    with Tcp(network.client, network.server, (SERVER[4], PORTS[mode])) as talk:
        assert talk.open().echo(500_000)
        session = firewall.session(talk)
    assert (session["policy"], session["state"]) == (f"express-{mode}", "established")
    express = {way for way in ("to-server", "to-client") if session[way]["express"]}
    assert express == EXPRESS_DIRECTIONS[mode]
    assert bool(session["why-not-express"]) == (mode != "both")
