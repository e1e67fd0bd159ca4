"""Screens between real hosts: Linux's TCP through SYN cookies, and what an operator then sees."""

import json
import socket

import pytest

from lab.network import BACKEND, CLIENT, MASQUERADE, SERVER, lab_config
from lab.programs import output_of
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until

PORT = 5000
SCREENS = {
    "syn-flood": {"threshold": 0},
    "ip-options": "alarm",
    "land": "drop",
    "port-scan": {"threshold": 30},
}
TCP_OPTION_SACK, TCP_OPTION_WINDOW_SCALE = 2, 4
RECORD_ROUTE = bytes([7, 7, 4, 0, 0, 0, 0, 0])


@pytest.fixture(scope="module")
def config():
    made = lab_config(nat={"source": [MASQUERADE]})
    made["zones"]["trust"]["screens"] = SCREENS
    return made


def options_of(connection):
    """The field tcpi_options of struct tcp_info."""
    return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 8)[5]


def tcp_counter(host, name):
    counters = json.loads(output_of(host.run("nstat", "--json", "-asz", f"TcpExt{name}")))
    return counters["kernel"][f"TcpExt{name}"]


def alarms_of(firewall, screen):
    log = firewall.state_dir / "events.jsonl"
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [event for event in map(json.loads, lines) if event["turnpike"].get("screen") == screen]


def test_connection_through_a_cookie_keeps_its_options_and_goes_express(network, firewall, version):
    before = firewall.status()["syn-cookies"]
    with Tcp(network.client, network.server, (SERVER[version], PORT)) as talk:
        assert talk.open().echo(2_000_000)
        for end in (talk.client, talk.server):
            assert options_of(end) == TCP_OPTION_SACK | TCP_OPTION_WINDOW_SCALE
            assert end.getsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG) >= 1440
        assert firewall.session(talk)["why-not-express"] == []
    assert firewall.status()["syn-cookies"]["accepted"] > before["accepted"]


@pytest.mark.parametrize("role", ["client", "server"])
@pytest.mark.parametrize("option", ["tcp_window_scaling", "tcp_sack"])
def test_either_end_may_lack_an_option(network, firewall, role, option):
    host = getattr(network, role)
    host.sysctl(f"net.ipv4.{option}", 0)
    try:
        with Tcp(network.client, network.server, (SERVER[4], PORT + 1)) as talk:
            assert talk.open().echo(500_000)
    finally:
        host.sysctl(f"net.ipv4.{option}", 1)
    assert firewall.drops()["bad-checksum"] == 0


@pytest.mark.usefixtures("firewall")
def test_server_understands_the_sacks_of_a_client_that_loses_segments(network):
    lose = f"tcp sport {PORT + 2} meta length > 1000 numgen inc mod 40 == 20 drop"
    rules = f"table inet loss {{ chain in {{ type filter hook input priority 0; {lose}; }}; }}"
    output_of(network.client.run("nft", rules))
    with Tcp(network.client, network.server, (SERVER[4], PORT + 2)) as talk:
        assert talk.open().echo(500_000)
    assert tcp_counter(network.server, "TCPSackRecovery") > 0
    assert tcp_counter(network.server, "TCPSACKDiscard") == 0


@pytest.mark.usefixtures("firewall")
def test_server_that_speaks_first_is_heard(network):
    with Tcp(network.client, network.server, (SERVER[6], PORT + 3)) as talk:
        talk.open().server.sendall(b"220 ready")
        assert talk.client.recv(100) == b"220 ready"


@pytest.mark.usefixtures("firewall")
def test_closed_port_resets_the_client(network):
    def ask(client):
        client.connect((SERVER[4], PORT + 4))
        client.recv(1)

    with network.client.socket() as client, pytest.raises(ConnectionError):
        ask(client)


def test_alarm_lets_packets_pass_and_is_an_event(network, firewall):
    with Udp(network.client, network.server, (SERVER[4], PORT)) as talk:
        talk.client.setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS, RECORD_ROUTE)
        assert talk.open().echo()
    [alarm] = wait_until(lambda: alarms_of(firewall, "ip-options"), "an alarm")
    assert (alarm["event_type"], alarm["alert"]["action"]) == ("alert", "allowed")
    assert (alarm["src_ip"], alarm["dest_port"], alarm["in_iface"]) == (CLIENT[4], PORT, "inside")
    [row] = [r for r in firewall.ask("show", "screens")["screens"] if r["screen"] == "ip-options"]
    assert (row["zone"], row["action"], row["packets"], row["dropped"]) == ("trust", "alarm", 2, 0)
    assert "ip-options" in firewall.command("show", "screens").stdout


def test_explain_names_the_screen(firewall):
    story = firewall.ask("explain", "udp", CLIENT[4], f"{CLIENT[4]}:53")
    assert (story["reason"], story["steps"][-1]["rule"]) == ("land", "land")


def test_port_scan_is_stopped(network, firewall):
    scanner = network.client.socket(socket.AF_INET, socket.SOCK_DGRAM)
    with scanner, firewall.dropping("port-scan"):
        for port in range(7000, 7100):
            scanner.sendto(b"", (BACKEND[4], port))
    [alarm, *_] = wait_until(lambda: alarms_of(firewall, "port-scan"), "an alarm")
    assert alarm["alert"]["action"] == "blocked"
