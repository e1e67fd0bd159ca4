"""The filter between real clients and servers, and its feeds as an operator meets them."""

import contextlib
import json
import socket
import ssl
import sys

import pytest
from scapy.layers.dns import DNS, DNSQR
from scapy.layers.inet import IP, UDP
from scapy.utils import wrpcap

from daemons import running
from lab.network import CLIENT, MASQUERADE, OUTBOUND, SERVER, lab_config, null_config
from lab.programs import TURNPIKE, json_of, output_of, run, stop
from lab.waiting import PATIENCE, wait_until

FILTER = {"block": ["feed/names", "good.test/secret"], "allow": ["ok.bad.test"]}
POLICIES = [OUTBOUND | {"filter": FILTER}]
HOSTS_FILE = "\ufeff# A list\r\n127.0.0.1 localhost\r\n0.0.0.0 Bad.Test. # why\r\nnonsense\r\n"
CURL_RESET = 35
HTTP, TLS, QUIC, DNS_PORT = 80, 443, 4433, 53
# A raw socket, where the message starts in what it reads, and the type and code.
ICMP = {
    4: (socket.AF_INET, socket.IPPROTO_ICMP, 20, bytes([3, 3])),
    6: (socket.AF_INET6, socket.IPPROTO_ICMPV6, 0, bytes([1, 4])),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("filter")
    (made / "hosts").write_bytes(HOSTS_FILE.encode())
    (made / "page").write_text("welcome")
    return made


def with_feed(make_config, **settings):
    return make_config(feeds={"names": {"type": "domains"} | settings}, policies=POLICIES)


@pytest.fixture(scope="module")
def config(folder):
    return with_feed(lab_config, file=str(folder / "hosts")) | {"nat": {"source": [MASQUERADE]}}


@pytest.fixture(scope="module")
def servers(network, folder, certificate):
    """Each takes both families. Gives the web server's log."""
    commands = {
        HTTP: [
            sys.executable,
            "-m",
            "http.server",
            HTTP,
            "-b",
            "::",
            "-p",
            "HTTP/1.1",
            "-d",
            folder,
        ],
        TLS: ["openssl", "s_server", "-www", "-port", TLS, "-cert", certificate],
        QUIC: ["gtlsserver", "--quiet", f"--htdocs={folder}", "*", QUIC, certificate, certificate],
        DNS_PORT: [
            *["dnsmasq", "--no-daemon", "--conf-file=", "--no-resolv", "--no-hosts"],
            "--address=/test/192.0.2.99",
        ],
    }

    def all_listen():
        listing = output_of(network.server.run("ss", "-Hlntu"))
        return all(f":{port} " in listing for port in commands)

    with contextlib.ExitStack() as started:
        for port, command in commands.items():
            started.callback(stop, network.server.start(*command, log=folder / f"{port}.log"))
        wait_until(all_listen, "the servers")
        yield folder / f"{HTTP}.log"


def curl(network, version, *words):
    server = SERVER[4] if version == 4 else f"[{SERVER[6]}]"
    options = ["-sSk", "--noproxy", "*", "-m", PATIENCE, "--connect-to", f"::{server}:"]
    return network.client.run("curl", *options, *words)


def dig(network, version, *words):
    return network.client.run("dig", f"@{SERVER[version]}", "+tries=1", f"+time={PATIENCE}", *words)


def blocks_logged(firewall):
    log = firewall.state_dir / "events.jsonl"
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [json.loads(line)["turnpike"] for line in lines]


def verdict(ask, url, port=HTTP):
    story = ask("explain", "tcp", CLIENT[4], f"{SERVER[4]}:{port}", "--url", url)
    [decision] = [step["decision"] for step in story["steps"] if step["step"] == "url"]
    assert story["reason"] == ("filter" if "blocked" in decision else None)
    return decision


def test_a_kept_connection_gets_the_page_for_its_blocked_request(
    network, firewall, servers, version
):
    urls = ["http://good.test/page", "http://good.test/a/../%73ecret/<i>"]
    text = output_of(
        curl(network, version, "--path-as-is", "-w", " %{http_code} %{num_connects}\n", *urls)
    )

    assert text.startswith("welcome 200 1\n")
    assert "good.test/secret/&#60;i&#62;" in text
    assert text.endswith(" 403 0\n")
    assert "GET /page" in servers.read_text()
    assert "ecret" not in servers.read_text()
    wait_until(
        lambda: not output_of(network.server.run("ss", "-Htn", "state", "established")),
        "the server's reset",
    )


@pytest.mark.usefixtures("servers", "firewall")
def test_a_blocked_upload_fails_at_once(network):
    with network.client.socket(socket.AF_INET, socket.SOCK_STREAM) as client:
        client.connect((SERVER[4], HTTP))
        client.sendall(b"PUT / HTTP/1.1\r\nHost: bad.test\r\nContent-Length: 20000000\r\n\r\n")
        with pytest.raises(ConnectionError):
            client.sendall(bytes(20_000_000))
        assert client.recv(1000).startswith(b"HTTP/1.1 403 ")


@pytest.mark.usefixtures("servers")
def test_a_blocked_handshake_is_reset_and_logged(network, firewall, version):
    assert "s_server" in output_of(curl(network, version, "https://ok.bad.test/"))
    result = curl(network, version, f"https://www{version}.bad.test/")

    assert result.returncode == CURL_RESET
    assert "reset" in result.stderr
    expected = {"event": "filter", "name": f"www{version}.bad.test", "feed": "names"}
    wait_until(
        lambda: any(expected.items() <= event.items() for event in blocks_logged(firewall)),
        "the event",
    )


@pytest.mark.usefixtures("servers")
@pytest.mark.parametrize("newest", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_an_allowed_handshake_goes_express(network, firewall, newest):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.maximum_version = newest
    plain = network.client.socket(socket.AF_INET, socket.SOCK_STREAM)
    with context.wrap_socket(plain, server_hostname="good.test") as client:
        client.connect((SERVER[4], TLS))
        client.sendall(b"GET")
        words = ("show", "sessions", "--source-port", client.getsockname()[1])
        wait_until(lambda: firewall.ask(*words)["sessions"][0]["to-client"]["express"], "express")


@pytest.mark.usefixtures("servers")
def test_quic_is_judged_by_its_server_name(network, firewall, tmp_path, version):
    # The client sends the name that it has resolved, so it gets a hosts file of its own.
    hosts = tmp_path / "hosts"
    hosts.write_text(f"{SERVER[version]} bad.test good.test\n")
    with_hosts = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount --bind "$0" /etc/hosts && exec "$@"',
        hosts,
    ]

    def fetch(name, seconds):
        options = ["--quiet", "--exit-on-all-streams-close", f"--download={tmp_path}"]
        options.append(f"--handshake-timeout={seconds}s")
        return network.client.run(
            *with_hosts, "gtlsclient", *options, name, QUIC, f"https://{name}/page"
        )

    family, protocol, start, port_unreachable = ICMP[version]
    with (
        firewall.dropping("filter"),
        network.client.socket(family, socket.SOCK_RAW, protocol) as raw,
    ):
        # This client ignores the error, and waits.
        fetch("bad.test", 1)
        wait_until(lambda: raw.recv(2000)[start:].startswith(port_unreachable), "the ICMP error")
    assert not (tmp_path / "page").exists()
    fetch("good.test", PATIENCE)
    assert (tmp_path / "page").read_text() == "welcome"


@pytest.mark.usefixtures("servers", "firewall")
def test_a_blocked_name_does_not_resolve(network, version):
    assert output_of(dig(network, version, "+short", "good.test")) == "192.0.2.99\n"
    assert output_of(dig(network, version, "+short", "+tcp", "good.test")) == "192.0.2.99\n"
    assert "status: NXDOMAIN" in output_of(dig(network, version, "www.BAD.test"))
    assert "connection reset" in dig(network, version, "+tcp", "bad.test").stdout


@pytest.mark.usefixtures("servers")
def test_an_edit_of_a_feed_is_in_force_when_it_returns(network, firewall):
    assert firewall.ask("feed", "add", "names", "New.Test", "bad.test")["added"] == 1
    assert "Blocked" in output_of(curl(network, 4, "http://new.test/page"))
    [feed] = firewall.ask("show", "feeds")["feeds"]
    assert (feed["type"], feed["entries"], feed["skipped"]) == ("domains", 2, 1)
    assert feed["added"]["entries"] == ["new.test", "bad.test"]

    assert firewall.ask("feed", "remove", "names", "new.test")["removed"] == 1
    assert output_of(curl(network, 4, "http://new.test/page")) == "welcome"
    assert "not a domain or a URL" in firewall.command("feed", "add", "names", "a b").stderr


def test_explain_gives_the_entry_that_decides(firewall):
    assert verdict(firewall.ask, "a.bad.test", TLS).endswith("blocked by bad.test in feed/names")
    assert verdict(firewall.ask, "ok.bad.test").endswith("allowed by the policy's ok.bad.test")
    assert "blocked" in verdict(firewall.ask, "http://good.test/secret/a")
    assert verdict(firewall.ask, "https://good.test/secret", TLS).endswith("allowed by default")


def test_a_feed_outlasts_a_restart_and_a_change_of_its_type(tmp_path, folder):
    def ask(*words):
        return json_of(run(TURNPIKE, *words, "--json", "--state-dir", daemons.state_dir))

    with running(tmp_path, with_feed(null_config)) as daemons:
        assert ask("feed", "load", "names", folder / "hosts")["entries"] == 1
        daemons.kill("turnpike-dp")
        daemons.start("turnpike-dp")
        daemons.wait_for("forwarding")
        assert "blocked" in verdict(ask, "bad.test")

        daemons.call("config.commit", config=null_config(feeds={"names": {}}))
        assert ask("feed", "add", "names", "192.0.2.0/24")["entries"] == 1
        daemons.call("config.commit", config=with_feed(null_config))
        assert "blocked" in verdict(ask, "bad.test")


def test_replay_reads_the_feeds_file(visitor, tmp_path):
    datagram = IP(src=CLIENT[4], dst=SERVER[4]) / UDP(sport=4000, dport=DNS_PORT)
    queries = [datagram / DNS(qd=DNSQR(qname=name)) for name in ("bad.test", "good.test")]
    wrpcap(str(tmp_path / "capture"), queries)
    visitor.write("hosts", HOSTS_FILE.encode())
    config = visitor.write("config.json", with_feed(lab_config, file="hosts"))
    capture = visitor.write("capture", (tmp_path / "capture").read_bytes())

    summary = json_of(visitor.turnpike("replay", config, capture, "--json"))
    assert (summary["forwarded"], summary["dropped"]) == (1, {"filter": 1})
