"""Events as Debian's rsyslog receives them, on the chassis's loopback."""

import contextlib
import json
import socket
from datetime import datetime

import pytest

from lab.network import SERVER, lab_config
from lab.programs import stop
from lab.traffic import Udp
from lab.waiting import wait_until

PORT = 5514
POLICY = {"name": "refused", "action": "deny", "log": ["deny"]}
FIELDS = ["protocol-version", "pri-text", "timereported:::date-rfc3339", "app-name", "msgid", "msg"]
RSYSLOG_CONFIG = """
module(load="im{transport}")
input(type="im{transport}" address="127.0.0.1" port="{port}" ruleset="keep")
template(name="fields" type="string" string="{fields}\\n")
ruleset(name="keep") {{ action(type="omfile" file="{file}" template="fields") }}
"""


@contextlib.contextmanager
def firewall_sending(network, transport, **more):
    network.chassis.ip("link set lo up")
    syslog = {"address": "127.0.0.1", "port": PORT, "transport": transport} | more
    config = lab_config(policies=[POLICY], logging={"file": False, "syslog": syslog})
    with network.firewall(config) as firewall:
        yield firewall


@contextlib.contextmanager
def rsyslog(network, transport, folder):
    """Yields a function that returns the fields of each message so far."""
    file, config = folder / "messages", folder / "rsyslog.conf"
    fields = " ".join(f"%{field}%" for field in FIELDS)
    config.write_text(
        RSYSLOG_CONFIG.format(transport=transport, port=PORT, fields=fields, file=file)
    )
    file.touch()
    process = network.chassis.start(
        "rsyslogd", "-n", "-f", config, "-i", folder / "pid", log=folder / "log"
    )
    try:
        listening = ("ss", "--listening", "--numeric", f"--{transport}")
        wait_until(lambda: f":{PORT}" in network.chassis.run(*listening).stdout, "rsyslog")
        yield lambda: [line.split(" ", 5) for line in file.read_text().split("\n")[:-1]]
    finally:
        stop(process)


def knock(network, times=1):
    """Causes denials, and returns their source port."""
    with Udp(network.client, network.server, (SERVER[4], 5000)) as talk:
        for _ in range(times):
            talk.knock()
        return talk.source.port


def report(firewall):
    return firewall.status()["outputs"]["syslog"]


@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_rsyslog_reads_every_field(network, transport, tmp_path):
    with (
        rsyslog(network, transport, tmp_path) as messages,
        firewall_sending(network, transport, facility="local3") as firewall,
    ):
        port = knock(network, times=20)
        wait_until(lambda: len(messages()) == 20, "the messages")
        for version, priority, time, program, kind, text in messages():
            event = json.loads(text)
            assert (version, priority, program, kind) == ("1", "local3.notice", "turnpike", "deny")
            assert datetime.fromisoformat(time) == datetime.fromisoformat(event["timestamp"])
            assert (event["src_port"], event["turnpike"]["policy"]) == (port, "refused")
        assert report(firewall) == {"address": f"127.0.0.1:{PORT}", "lost": 0, "error": None}
        assert not (firewall.state_dir / "events.jsonl").exists()


def test_events_wait_while_a_tcp_collector_is_away(network, tmp_path):
    with firewall_sending(network, "tcp") as firewall:
        ports = []
        for _ in range(2):
            wait_until(lambda: report(firewall)["error"], "the error")
            ports.append(knock(network))
            with rsyslog(network, "tcp", tmp_path) as messages:
                wait_until(lambda: len(messages()) == len(ports), "the message that waited")
                assert [json.loads(fields[-1])["src_port"] for fields in messages()] == ports
                assert report(firewall)["error"] is None
        assert firewall.status()["events"]["lost"] == 0


def test_refused_datagrams_are_counted(network):
    with firewall_sending(network, "udp") as firewall:
        knock(network, times=5)
        wait_until(lambda: report(firewall)["lost"] == 5, "the losses")
        assert report(firewall)["error"] == "Connection refused"


def test_a_stalled_collector_costs_events_but_gets_whole_frames(network):
    with firewall_sending(network, "tcp") as firewall, network.chassis.socket() as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", PORT))
        listener.listen()
        with listener.accept()[0]:
            wait_until(lambda: knock(network, 2000) and report(firewall)["lost"], "a full queue")
        connection = listener.accept()[0]
        connection.settimeout(listener.gettimeout())
        with connection, connection.makefile("rb") as stream:
            for _ in range(5000):
                length = int(b"".join(iter(lambda: stream.read(1).strip(), b"")))
                assert json.loads(stream.read(length).split(b" ", 7)[7])["event_type"] == "drop"
