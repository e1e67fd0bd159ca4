"""The event log of a running firewall."""

import json
import os
import signal
import socket

import pytest

from lab.network import CLIENT, MASQUERADE, OUTBOUND, OUTSIDE, SERVER, lab_config
from lab.traffic import Udp
from lab.waiting import wait_until

BRIEF_PORT, DENIED_PORT, QUIET_PORT = 5000, 5001, 5002


@pytest.fixture(scope="module")
def config():
    return lab_config(
        services={"brief": {"match": [f"udp/{BRIEF_PORT}"], "timeout": 2}},
        policies=[
            {"name": "logged", "service": ["brief"], "action": "permit", "log": ["open", "close"]},
            {
                "name": "refused",
                "service": [f"udp/{DENIED_PORT}"],
                "action": "deny",
                "log": ["deny"],
            },
            OUTBOUND,
        ],
        nat={"source": [MASQUERADE]},
    )


def events_about(firewall, talk):
    log = firewall.state_dir / "events.jsonl"
    # What follows the last line end is still being written.
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [event for event in map(json.loads, lines) if event["src_port"] == talk.source.port]


def wait_for_events(firewall, talk, count):
    wait_until(lambda: len(events_about(firewall, talk)) >= count, f"{count} events")
    return events_about(firewall, talk)


def test_session_is_logged_when_it_opens_and_when_it_expires(network, firewall):
    with Udp(network.client, network.server, (SERVER[4], BRIEF_PORT)) as talk:
        assert talk.open().echo()
        opened, closed = wait_for_events(firewall, talk, 2)
    assert (opened["event_type"], closed["event_type"]) == ("flow_open", "flow")
    assert opened["flow_id"] == closed["flow_id"]
    assert (closed["src_ip"], closed["dest_ip"], closed["proto"]) == (CLIENT[4], SERVER[4], "UDP")
    assert (closed["flow"]["pkts_toserver"], closed["flow"]["pkts_toclient"]) == (2, 1)
    assert closed["turnpike"]["policy"] == "logged"
    assert closed["turnpike"]["translated"]["source"] == OUTSIDE[4]


def test_denial_is_logged_and_a_policy_without_log_is_not(network, firewall):
    with (
        Udp(network.client, network.server, (SERVER[4], QUIET_PORT)).open() as quiet,
        Udp(network.client, network.server, (SERVER[4], DENIED_PORT)) as denied,
    ):
        denied.knock()
        [event] = wait_for_events(firewall, denied, 1)
        assert (event["event_type"], event["turnpike"]["policy"]) == ("drop", "refused")
        assert events_about(firewall, quiet) == []


def test_no_event_is_lost_when_turnpiked_is_killed_under_traffic(network, firewall):
    log = firewall.state_dir / "events.jsonl"
    sent = set()

    def logged_ports():
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return {json.loads(line)["src_port"] for line in lines}

    def send_burst():
        for port in range(20000 + len(sent), 20100 + len(sent)):
            with network.client.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
                sender.bind(("", port))
                sender.sendto(b"", (SERVER[4], DENIED_PORT))
            sent.add(port)

    for _ in range(3):
        pid = firewall.status()["control"]["pid"]
        send_burst()
        os.kill(pid, signal.SIGKILL)
        send_burst()
        wait_until(lambda: firewall.command("status").returncode == 0, "another turnpiked")
        wait_until(lambda: sent <= logged_ports(), "every event")
    assert firewall.status()["events"]["lost"] == 0
