"""Policies that name applications, with real clients and servers on ports that are not theirs."""

import contextlib
import json
import sys

import pytest

from lab.network import CLIENT, MASQUERADE, SERVER, lab_config
from lab.programs import TURNPIKE, json_of, output_of, run, stop
from lab.traffic import Tcp
from lab.waiting import wait_until

# Each server is on a port that suggests another.
SSH_PORT, HTTP_PORT, TLS_PORT, OTHER_PORT = 443, 22, 25, 80
LOGS = ["open", "deny"]
POLICIES = [
    {"name": "no-shell", "application": ["ssh"], "action": "reject", "log": LOGS},
    {"name": "no-video", "application": ["youtube"], "action": "reject", "log": LOGS},
    {"name": "web", "application": ["http", "tls"], "action": "permit", "log": LOGS},
]
PAGE = "a line of the page\n" * 20000


@pytest.fixture(scope="module")
def config():
    return lab_config(policies=POLICIES, nat={"source": [MASQUERADE]})


@pytest.fixture(scope="module")
def servers(network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    key, certificate, host_key = (folder / name for name in ("key", "certificate", "host-key"))
    (folder / "page").write_text(PAGE)
    request = "openssl req -x509 -nodes -newkey ed25519 -subj /CN=test"
    output_of(run(*request.split(), "-keyout", key, "-out", certificate))
    output_of(run("dropbearkey", "-t", "ed25519", "-f", host_key))
    commands = {
        SSH_PORT: ["dropbear", "-F", "-E", "-s", "-r", host_key, "-P", folder / "pid", "-p"],
        HTTP_PORT: [sys.executable, "-m", "http.server", "--bind", "::"],
        TLS_PORT: ["openssl", "s_server", "-WWW", "-key", key, "-cert", certificate, "-port"],
    }
    with contextlib.ExitStack() as running:
        for port, command in commands.items():
            log = folder / f"{port}.log"
            running.callback(stop, network.server.start(*command, port, log=log, cwd=folder))

        def all_listen():
            sockets = output_of(network.server.run("ss", "-Htln"))
            return all(f":{port} " in sockets for port in commands)

        wait_until(all_listen, "the servers to listen")
        yield


def fetch(network, version, scheme, name):
    port = TLS_PORT if scheme == "https" else HTTP_PORT
    server = f"[{SERVER[6]}]" if version == 6 else SERVER[4]
    curl = "curl --silent --show-error --insecure --noproxy * --max-time 10"
    return network.client.run(
        *curl.split(), "--resolve", f"{name}:{port}:{server}", f"{scheme}://{name}:{port}/page"
    )


def scan_keys(network, version):
    return network.client.run("ssh-keyscan", "-t", "ed25519", "-p", SSH_PORT, SERVER[version])


def wait_for_event(firewall, version, port, **fields):
    def is_logged():
        log = firewall.state_dir / "events.jsonl"
        # What follows the last line end is still being written.
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return any(
            (event["src_ip"], event["dest_port"]) == (CLIENT[version], port)
            and fields.items() <= event["turnpike"].items()
            for event in map(json.loads, lines)
        )

    wait_until(is_logged, f"an event with {fields}")


@pytest.mark.usefixtures("servers")
@pytest.mark.parametrize(
    ("scheme", "port", "application"), [("http", HTTP_PORT, "http"), ("https", TLS_PORT, "tls")]
)
def test_the_web_passes_on_any_port(network, firewall, version, scheme, port, application):
    express = firewall.status()["packets"]["express"]
    assert output_of(fetch(network, version, scheme, "example.org")) == PAGE
    wait_for_event(firewall, version, port, event="open", policy="web", application=application)
    wait_until(lambda: firewall.status()["packets"]["express"] > express + 100, "express packets")


@pytest.mark.usefixtures("servers")
@pytest.mark.parametrize(("scheme", "port"), [("http", HTTP_PORT), ("https", TLS_PORT)])
def test_a_service_on_the_web_is_rejected(network, firewall, version, scheme, port):
    assert "reset by peer" in fetch(network, version, scheme, "www.youtube.com").stderr
    wait_for_event(firewall, version, port, event="reject", application="youtube")


@pytest.mark.usefixtures("servers")
def test_ssh_on_the_port_of_https_passes_only_once_permitted(network, firewall, version):
    assert "ssh-ed25519" not in scan_keys(network, version).stdout
    wait_for_event(firewall, version, SSH_PORT, policy="no-shell", application="ssh")
    output_of(firewall.command("set", "policies/no-shell/action", "permit"))
    try:
        assert "ssh-ed25519" in scan_keys(network, version).stdout
    finally:
        output_of(firewall.command("set", "policies/no-shell/action", "reject"))


def test_a_session_shows_what_it_waits_for(network, firewall):
    with Tcp(network.client, network.server, (SERVER[4], OTHER_PORT)) as talk:
        talk.open()
        session = firewall.session(talk)
        assert (session["application"], session["inspectors"]) == (None, ["application"])
        assert "inspection: application" in output_of(firewall.command("show", "sessions"))
        request = b"GET / HTTP/1.1\r\nHost: en.wikipedia.org\r\n\r\n"
        assert talk.carry(talk.client, talk.server, request) == request
        session = firewall.session(talk)
        assert (session["application"], session["why-not-express"]) == ("wikipedia", [])


@pytest.mark.parametrize(
    ("options", "verdict", "policy"),
    [
        ("", "forward", "web"),
        ("--application tls", "forward", "web"),
        ("--application tls/youtube", "drop", "no-video"),
        ("--application unknown", "drop", "default-policy"),
    ],
)
def test_explain_follows_an_application(firewall, options, verdict, policy):
    story = firewall.ask("explain", "tcp", CLIENT[4], f"{SERVER[4]}:4242", *options.split())
    assert (story["verdict"], story["policy"]) == (verdict, policy)
    waits = [step["decision"] for step in story["steps"] if step["step"] == "application"]
    outcomes = "no-shell (reject), no-video (reject), web (permit) or default-policy (deny)"
    assert [outcomes in text for text in waits] == ([] if options else [True])


def test_explain_refuses_a_name_that_is_none(firewall):
    result = firewall.command("explain", "udp", CLIENT[4], f"{SERVER[4]}:1", "--application", "x")
    assert result.returncode != 0
    assert "show applications" in result.stderr


def test_names_are_known_without_a_firewall():
    listed = json_of(run(TURNPIKE, "show", "applications", "--json"))["applications"]
    assert {"name": "ssh", "category": "category/remoteaccess"} in listed
    completed = run(TURNPIKE, "complete", "explain", "--application", "wireg")
    assert output_of(completed).split() == ["wireguard"]
