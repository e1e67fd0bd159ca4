"""Intrusion detection and prevention between real hosts."""

import contextlib
import json
import socket
import ssl
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import ARP, Ether

from daemons import running
from lab.network import DMZ, INSIDE, MASQUERADE, OUTBOUND, SERVER, lab_config, null_config
from lab.programs import output_of, stop
from lab.traffic import Tcp, Udp
from lab.waiting import PATIENCE, wait_until
from lab.wire import Wire

WATCHED, GUARDED, TLS, METRICS = 80, 81, 443, 9469
DEPTH = 65536
RULES = """\
reject http any any -> any any (msg:"Evil path"; http.uri; content:"/evil"; sid:1;)
drop ip any any -> any any (msg:"Password"; content:"open sesame"; sid:2;)
"""


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    file = tmp_path_factory.mktemp("rules") / "local.rules"
    file.write_text(RULES)
    return file


@pytest.fixture(scope="module")
def config(network, rules):
    network.chassis.ip("link set lo up")
    block = {"mode": "block", "depth": "unlimited"}
    made = lab_config(
        ips={"rules": [str(rules)]},
        policies=[
            OUTBOUND | {"name": "guarded", "service": [f"tcp/{GUARDED}", "udp"], "ips": block},
            OUTBOUND | {"name": "watched", "ips": {"mode": "alert", "depth": DEPTH}},
            {"name": "mirrored", "from": [DMZ.zone], "action": "permit", "ips": block},
        ],
        nat={"source": [MASQUERADE]},
        metrics={"port": METRICS},
    )
    made["ports"][DMZ.port]["mirror"] = True
    del made["interfaces"][DMZ.interface]["addresses"]
    return made


@contextlib.contextmanager
def serving(network, port, command, log):
    server = network.server.start(*command, log=log)
    try:
        wait_until(lambda: f":{port} " in output_of(network.server.run("ss", "-Hlnt")), "a server")
        yield
    finally:
        stop(server)


def web_server(network, port, folder):
    (folder / "evil").write_text("served")
    (folder / "good").write_text("served")
    command = [sys.executable, "-m", "http.server", port, "-b", "::", "-d", folder]
    return serving(network, port, command, folder / "log")


def fetch(network, version, port, path):
    host = SERVER[4] if version == 4 else f"[{SERVER[6]}]"
    url = f"http://{host}:{port}{path}"
    return network.client.run("curl", "-sS", "--noproxy", "*", "-m", PATIENCE, url)


def alert_to(firewall, address, port):
    def find():
        log = firewall.state_dir / "events.jsonl"
        events = map(json.loads, log.read_text().split("\n")[:-1] if log.exists() else [])
        wanted = {"event_type": "alert", "dest_ip": address, "dest_port": port}
        return [event for event in events if wanted.items() <= event.items()]

    [event] = wait_until(find, "an alert")
    return event


def is_express(firewall, client):
    [session] = firewall.ask("show", "sessions", "--source-port", client.getsockname()[1])[
        "sessions"
    ]
    return session["to-client"]["express"]


def test_alert_mode_reports_a_request_and_lets_it_pass(network, firewall, tmp_path, version):
    with web_server(network, WATCHED, tmp_path):
        assert output_of(fetch(network, version, WATCHED, "/evil")) == "served"
    event = alert_to(firewall, SERVER[version], WATCHED)

    expected = {"signature_id": 1, "signature": "Evil path", "action": "allowed"}
    assert expected.items() <= event["alert"].items()
    assert (event["app_proto"], event["turnpike"]["policy"]) == ("http", "watched")


def test_block_mode_keeps_a_request_from_the_server(network, firewall, tmp_path, version):
    with web_server(network, GUARDED, tmp_path):
        with firewall.dropping("ips"):
            result = fetch(network, version, GUARDED, "/evil")
        assert output_of(fetch(network, version, GUARDED, "/good")) == "served"

    assert "reset" in result.stderr
    assert "/evil" not in (tmp_path / "log").read_text()
    assert alert_to(firewall, SERVER[version], GUARDED)["alert"]["action"] == "blocked"


def test_a_transfer_goes_express_past_the_depth(network, firewall):
    before = firewall.status()["inspection"]
    with Tcp(network.client, network.server, (SERVER[4], 5000)).open() as tcp:
        assert tcp.echo(DEPTH // 2)
        assert not is_express(firewall, tcp.client)
        assert tcp.echo(DEPTH)
        assert tcp.echo(16 * DEPTH)
        assert is_express(firewall, tcp.client)
    after = firewall.status()["inspection"]

    assert DEPTH <= after["bytes"] - before["bytes"] < 4 * DEPTH
    assert after["promoted"] > before["promoted"]


def test_a_download_goes_express_though_its_request_was_short(network, firewall):
    head = f"HTTP/1.1 200 OK\r\nContent-Length: {64 * DEPTH}\r\n\r\n".encode()
    with Tcp(network.client, network.server, (SERVER[4], 5001)).open() as tcp:
        for sender, receiver, data in [
            (tcp.client, tcp.server, b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"),
            (tcp.server, tcp.client, head + bytes(16 * DEPTH)),
        ]:
            assert tcp.carry(sender, receiver, data) == data
        assert is_express(firewall, tcp.client)


@pytest.mark.parametrize("newest", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_tls_goes_express_after_its_handshake(network, firewall, certificate, tmp_path, newest):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.maximum_version = newest
    command = ["openssl", "s_server", "-www", "-port", TLS, "-cert", certificate]
    with (
        serving(network, TLS, command, tmp_path / "log"),
        context.wrap_socket(network.client.socket(socket.AF_INET, socket.SOCK_STREAM)) as client,
    ):
        client.connect((SERVER[4], TLS))
        client.sendall(b"GET")
        wait_until(lambda: is_express(firewall, client), "express")


def test_a_reload_under_traffic_loses_nothing(network, firewall, rules):
    done = threading.Event()

    def echo_until_done(udp):
        count = 0
        while not done.is_set():
            assert udp.echo()
            count += 1
        return count

    with (
        Udp(network.client, network.server, (SERVER[4], 5002)).open() as udp,
        ThreadPoolExecutor(1) as thread,
    ):
        echoes = thread.submit(echo_until_done, udp)
        try:
            for sid in range(10, 15):
                rule = f'alert udp any any -> any any (content:"added as {sid}"; sid:{sid};)\n'
                rules.write_text(RULES + rule)
                assert firewall.ask("rules", "reload")["loaded"] == 3
        finally:
            done.set()
        assert echoes.result() > 0
        udp.client.send(b"added as 14")
        assert alert_to(firewall, SERVER[4], 5002)["alert"]["signature_id"] == 14


def test_a_mirror_alerts_and_sends_nothing(network, firewall):
    copy = Ether(src=DMZ.host_mac, dst="02:00:00:00:09:09") / IP(src="192.0.2.7", dst=SERVER[4])
    with contextlib.closing(Wire(network.backend)) as wire, firewall.dropping("mirrored"):
        wire.send(
            Ether(src=DMZ.host_mac, dst="ff:ff:ff:ff:ff:ff") / ARP(psrc="192.0.2.7", pdst=INSIDE[4])
        )
        wire.send(copy / UDP(sport=4000, dport=5003) / b"open sesame")
        assert alert_to(firewall, SERVER[4], 5003)["turnpike"]["policy"] == "mirrored"
    [link] = json.loads(network.backend.ip("-json -statistics link show eth0"))
    assert link["stats64"]["rx"]["packets"] == 0


def test_status_and_metrics_count_a_dropped_datagrams_alert(network, firewall):
    before = firewall.status()["inspection"]["alerts"]
    with Udp(network.client, network.server, (SERVER[4], 5004)).open() as udp:
        with firewall.dropping("ips"):
            udp.client.send(b"open sesame")
        assert not udp.has_reached_server()
    page = network.chassis.run("curl", "-sS", "--noproxy", "*", f"127.0.0.1:{METRICS}/metrics")

    assert firewall.status()["inspection"]["alerts"] == before + 1
    assert f"turnpike_inspection_alerts_total {before + 1}" in output_of(page).splitlines()


def test_a_second_start_uses_the_cache(rules, tmp_path):
    policy = OUTBOUND | {"ips": {"mode": "alert"}}
    with running(tmp_path, null_config(ips={"rules": [str(rules)]}, policies=[policy])) as daemons:
        first = daemons.call("rules.get")
        daemons.kill("turnpike-dp")
        daemons.start("turnpike-dp")
        daemons.wait_for("forwarding")
        second = daemons.call("rules.get")

    assert (first["from-cache"], second["from-cache"]) == (False, True)
    assert second["loaded"] == first["loaded"]
