"""Commits under real traffic: what the hosts' own sockets notice, and what they must not."""

import json
import threading

import pytest

from lab.network import BACKEND, OUTBOUND, SERVER, lab_config
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until

FAR = "198.51.100.7"


def commit(firewall, config):
    firewall.config_file.write_text(json.dumps(config))
    return firewall.ask("commit", firewall.config_file)


@pytest.fixture(autouse=True)
def starting_point(firewall, config):
    commit(firewall, config)
    firewall.ask("clear", "sessions", "--all")


def with_pool(*addresses):
    rule = {"name": "out", "to": ["untrust"], "translate": {"pool": "public"}}
    return lab_config(nat={"pools": {"public": {"addresses": addresses}}, "source": [rule]})


def test_a_commit_ends_the_denied_session_and_no_other(network, firewall, version):
    block = {"name": "block", "service": ["udp/6001"], "action": "deny"}
    with (
        Tcp(network.client, network.server, (SERVER[version], 6000)) as kept,
        Udp(network.client, network.server, (SERVER[version], 6001)) as ended,
    ):
        assert kept.open().echo()
        assert ended.open().echo()
        before = firewall.session(kept)["id"]

        assert commit(firewall, lab_config(policies=[block, OUTBOUND]))["ended"]["count"] == 1

        with firewall.dropping("policy-deny"):
            ended.knock()
        assert not ended.has_reached_server()
        assert kept.echo(100_000)
        assert firewall.session(kept)["id"] == before


def test_a_busy_connection_notices_no_commit(network, firewall):
    done, echoes = threading.Event(), []

    def keep_talking(connection):
        while not done.is_set():
            echoes.append(connection.echo(20_000))

    with Tcp(network.client, network.server, (SERVER[4], 6002)) as connection:
        talker = threading.Thread(target=keep_talking, args=[connection.open()])
        wait_until(lambda: firewall.session(connection)["to-client"]["express"], "promotion")
        talker.start()
        drops = firewall.drops()
        try:
            for number in range(10):
                commit(firewall, lab_config(policies=[OUTBOUND | {"name": f"name-{number}"}]))
        finally:
            done.set()
            talker.join()

        assert set(echoes) == {True}
        assert set(firewall.drops() - drops) <= {"host-denied"}  # The hosts' own multicast.
        assert firewall.session(connection)["policy"] == "name-9"


def test_a_failed_commit_leaves_the_old_configuration_forwarding(network, firewall):
    revision = firewall.status()["revision"]
    with Tcp(network.client, network.server, (SERVER[4], 6003)) as connection:
        connection.open()
        policies = [{"name": "none", "action": "deny"}, OUTBOUND | {"from": ["trsut"]}]
        firewall.config_file.write_text(json.dumps(lab_config(policies=policies)))

        assert firewall.command("commit", firewall.config_file).returncode == 1

        assert connection.echo()
        assert firewall.status()["revision"] == revision


def test_sessions_end_with_their_nat_address_and_not_before(network, firewall):
    commit(firewall, with_pool("203.0.113.100"))
    with Tcp(network.client, network.server, (SERVER[4], 6004)) as connection:
        assert connection.open().seen_source.address == "203.0.113.100"

        assert commit(firewall, with_pool("203.0.113.100/30"))["ended"]["count"] == 0
        assert connection.echo()
        assert commit(firewall, with_pool("203.0.113.101"))["ended"]["count"] == 1


def test_a_session_follows_its_route_to_another_interface(network, firewall):
    def routed_via(gateway):
        config = lab_config(routes=[{"prefix": f"{FAR}/32", "via": gateway}])
        config["interfaces"]["servers"]["zone"] = "untrust"
        return config

    for host in (network.server, network.backend):
        host.add_address(f"{FAR}/32", device="lo")
    commit(firewall, routed_via(SERVER[4]))
    with (
        Udp(network.client, network.server, (FAR, 6005)) as flow,
        Udp(network.client, network.backend, (FAR, 6005)) as elsewhere,
    ):
        before = firewall.session(flow.open())["id"]

        commit(firewall, routed_via(BACKEND[4]))
        flow.knock()

        assert elsewhere.server.recvfrom(100)[1] == flow.source
        session = firewall.session(flow)
        assert (session["id"], session["to-interface"]) == (before, "servers")
