"""Feeds and blocks as an operator meets them: commands, files, a web server and real traffic."""

import contextlib
import gzip
import http.server
import json
import os
import socket
import ssl
import subprocess
import threading
import urllib.request

import pytest

from daemons import INVALID_PARAMS, running
from lab.network import CLIENT, OUTBOUND, SERVER, lab_config, null_config
from lab.programs import TURNPIKE, json_of, output_of, run
from lab.traffic import Tcp, Udp
from lab.waiting import PATIENCE, wait_until

POLICIES = [{"name": "listed", "destination": ["feed/bad"], "action": "deny"}, OUTBOUND]
ONE, TWO, THREE = "203.0.113.11", "203.0.113.22", "203.0.113.33"


@pytest.fixture(scope="module")
def config():
    return lab_config(feeds={"bad": {}}, policies=POLICIES)


def with_feed(**settings):
    return null_config(feeds={"bad": settings}, policies=POLICIES)


class Publisher(http.server.ThreadingHTTPServer):
    """Answers every request with what it last published, once `may_answer` is set."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.server.may_answer.wait()
            status, headers, body = self.server.answer
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/list"
        self.requests = 0
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.publish(ONE.encode())

    def publish(self, body, status=200, headers=None):
        self.answer = status, headers or {}, body


@pytest.fixture(autouse=True)
def without_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def publisher():
    with Publisher() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture
def daemons(tmp_path):
    with running(tmp_path, with_feed()) as both:
        yield both


def command(daemons, *words):
    return run(TURNPIKE, *words, "--state-dir", daemons.state_dir)


def complaint(daemons, *words):
    result = command(daemons, *words)
    assert result.returncode == 1, result.stdout
    return result.stderr


def feed_of(daemons):
    return daemons.call("feeds.list", name="bad")["feeds"][0]


def denied(daemons):
    """Which of the three addresses the data plane itself refuses."""
    packet = {"protocol": "tcp", "source": CLIENT[4], "destination_port": 80}
    return {
        address
        for address in (ONE, TWO, THREE)
        if daemons.call("packet.explain", destination=address, **packet)["reason"]
    }


def subscribe(daemons, url, **settings):
    daemons.call("config.commit", config=with_feed(url=url, **settings))
    wait_until(lambda: denied(daemons) == {ONE}, "the first download")


def restart(daemons):
    for program in ("turnpike-dp", "turnpiked"):
        daemons.kill(program)
    for program in ("turnpiked", "turnpike-dp"):
        daemons.start(program)
    daemons.wait_for("forwarding")


def test_a_loaded_list_ends_the_denied_session_and_no_other(network, firewall, version):
    listing = firewall.folder / "list.gz"
    listing.write_bytes(gzip.compress(f"; list\r\nnonsense\r\n{SERVER[version]} ; 7\r\n".encode()))
    other = SERVER[4 if version == 6 else 6]
    with (
        Udp(network.client, network.server, (SERVER[version], 6000)) as ended,
        Tcp(network.client, network.server, (other, 6000)) as kept,
    ):
        firewall.ask("clear", "sessions", "--all")
        assert ended.open().echo()
        assert kept.open().echo()

        printed = output_of(firewall.command("feed", "load", "bad", listing))

        assert printed == "Skipped line 2: nonsense\nThe feed has 1 entry. 1 session ended.\n"
        with firewall.dropping("policy-deny"):
            ended.knock()
        assert not ended.has_reached_server()
        assert kept.echo()
        assert firewall.ask("feed", "remove", "bad", SERVER[version])["entries"] == 0
        assert ended.echo()
    assert "feed bad: root loaded a list" in firewall.log.read_text()


def test_a_block_ends_sessions_and_bars_the_host_until_it_is_lifted(network, firewall, version):
    with Udp(network.client, network.server, (SERVER[version], 6001)) as talk:
        firewall.ask("clear", "sessions", "--all")
        assert talk.open().echo()

        assert firewall.ask("block", CLIENT[version], "--for", "1h")["ended"] == 1

        with firewall.dropping("blocked"):
            talk.knock()
        assert not talk.has_reached_server()
        assert CLIENT[version] in output_of(firewall.command("show", "blocks"))
        firewall.ask("unblock", CLIENT[version])
        assert talk.echo()
    assert f"root blocked {CLIENT[version]} for 1h; sessions ended: 1" in firewall.log.read_text()


def test_blocks_lapse_replace_each_other_and_outlast_a_restart(daemons):
    daemons.call("blocks.add", address=TWO)
    assert json_of(command(daemons, "block", TWO, "--for", "1s", "--json"))["replaced"]
    assert json_of(command(daemons, "block", ONE, "--for", "7d", "--json"))["remaining"] == 604800
    daemons.call("blocks.add", address="203.0.113.32/28")
    wait_until(lambda: denied(daemons) == {ONE, THREE}, "the block to lapse")

    restart(daemons)

    assert denied(daemons) == {ONE, THREE}
    blocks = daemons.call("blocks.list")["blocks"]
    assert [(block["address"], block["until"] is None) for block in blocks] == [
        (ONE, False),
        ("203.0.113.32/28", True),
    ]
    assert "part of 203.0.113.32/28" in complaint(daemons, "unblock", THREE)
    daemons.call("blocks.add", address=THREE)
    assert "still bars it" in output_of(command(daemons, "unblock", THREE))


def test_mistakes_are_refused_and_change_nothing(daemons, tmp_path):
    daemons.call("feeds.add", name="bad", entries=[ONE])
    for words, cause in [
        (["block", "0.0.0.0/0"], "every IPv4 address"),
        (["block", "::/0"], "every IPv6 address"),
        (["block", f"{TWO}/24"], "203.0.113.0/24 for the network"),
        (["block", "example.org"], "not an address"),
        (["block", TWO, "--for", "3651d"], "at most 3650d"),
        (["unblock", TWO], "no block"),
        (["feed", "add", "good", TWO], 'no feed "good"'),
        (["feed", "add", "bad", TWO, "1.2.3"], 'entry 2, "1.2.3"'),
        (["feed", "refresh", "bad"], "has no"),
        (["feed", "load", "bad", tmp_path / "absent"], "No such file"),
        (["feed", "load", "bad", tmp_path], "Is a directory"),
        (["feed", "load", "bad", "-"], "empty"),
    ]:
        assert cause in complaint(daemons, *words)
    assert daemons.refusal("feeds.add", name="bad", entries=[7]) == INVALID_PARAMS
    assert "ticket" in daemons.answer("feeds.load", name="bad", upload="../x")["error"]["message"]
    assert denied(daemons) == {ONE}


def test_one_block_too_many_is_refused(daemons):
    blocks = [{"prefix": f"2001:db8:f::{n:x}", "since": 1, "until": 0} for n in range(10000)]
    (daemons.state_dir / "blocks.json").write_text(json.dumps({"version": 1, "blocks": blocks}))

    assert "10000 blocks" in complaint(daemons, "block", ONE)
    assert daemons.call("blocks.add", address="2001:db8:f::1")["replaced"]


def test_a_bad_download_keeps_the_last_good_set_and_so_does_a_restart(daemons, publisher):
    subscribe(daemons, publisher.url)
    listing = f"{TWO}\n".encode()
    failures = [
        ((listing, 500), "status 500"),
        ((listing, 206), "status 206"),
        ((b"",), "empty"),
        ((b"<html>\n" + listing,), "HTML"),
        ((b"Try again later\n",), "not a list"),
        ((listing, 200, {"Content-Length": 100}), "remaining"),
        ((listing, 200, {"Content-Length": 300 << 20}), "size"),
        ((gzip.compress(listing)[:-4],), "ends too early"),
        ((b"", 302, {"Location": f"file://{daemons.state_dir}/list"}), 'Protocol "file"'),
        ((b"", 302, {"Location": publisher.url}), "redirects"),
    ]
    for answer, cause in failures:
        publisher.publish(*answer)
        assert cause in complaint(daemons, "feed", "refresh", "bad")
        assert cause in output_of(command(daemons, "show", "feeds"))
    assert feed_of(daemons)["failures"] == len(failures)
    assert feed_of(daemons)["next-refresh"] < 3600
    requests = publisher.requests

    restart(daemons)

    assert denied(daemons) == {ONE}
    assert wait_until(lambda: feed_of(daemons)["entries"], "the stored set") == 1
    assert publisher.requests == requests
    publisher.publish(gzip.compress(listing), headers={"Content-Encoding": "gzip"})
    assert daemons.call("feeds.refresh", name="bad")["applied"]
    assert denied(daemons) == {TWO}


def test_a_certificate_that_nobody_vouches_for_is_refused(daemons, tmp_path):
    pem = tmp_path / "server.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=127.0.0.1"
    output_of(run("openssl", *request.split(), "-keyout", pem, "-out", pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with context.wrap_socket(socket.create_server(("127.0.0.1", 0)), server_side=True) as server:
        server.settimeout(PATIENCE)
        url = f"https://127.0.0.1:{server.getsockname()[1]}/"
        daemons.call("config.commit", config=with_feed(url=url))
        with pytest.raises((ssl.SSLError, ConnectionError)):
            server.accept()

    assert "certificate" in wait_until(lambda: feed_of(daemons)["error"], "the failure")


def test_edits_outlast_refreshes_until_they_are_forgotten(daemons, publisher):
    subscribe(daemons, publisher.url, refresh=1)
    daemons.call("feeds.add", name="bad", entries=[THREE])
    daemons.call("feeds.remove", name="bad", entries=["203.0.113.8/29"])
    restart(daemons)

    publisher.publish(f"{ONE}\n{TWO}\n".encode())

    wait_until(lambda: denied(daemons) == {TWO, THREE}, "the next refresh")
    shown = output_of(command(daemons, "show", "feeds", "bad"))
    assert shown.endswith(f"Added {THREE}\nRemoved 203.0.113.8/29\n")
    assert "Forgot 2" in output_of(command(daemons, "feed", "refresh", "bad", "--forget-edits"))
    assert denied(daemons) == {ONE, TWO}


def test_a_server_that_stalls_holds_up_nothing(daemons, publisher):
    publisher.may_answer.clear()
    daemons.call("config.commit", config=with_feed(url=publisher.url))
    wait_until(lambda: publisher.requests, "the download")
    assert daemons.call("feeds.add", name="bad", entries=[TWO])["applied"]

    with daemons.sending("feeds.refresh", {"name": "bad"}) as answers:
        wait_until(lambda: publisher.requests > 1, "the second download")
        daemons.call("config.commit", config=with_feed(url=publisher.url + "2"))
        assert "cut short" in next(answers)["error"]["message"]


def test_a_file_is_in_force_with_its_commit_and_is_followed(daemons):
    listing = daemons.state_dir / "list.txt"
    listing.write_text(ONE)

    assert "warnings" not in daemons.call("config.commit", config=with_feed(file="list.txt"))

    assert denied(daemons) == {ONE}
    listing.write_text(TWO)
    wait_until(lambda: denied(daemons) == {TWO}, "the change")
    listing.unlink()
    os.mkfifo(listing)
    wait_until(lambda: "regular" in (feed_of(daemons)["error"] or ""), "the failure")
    assert denied(daemons) == {TWO}


def test_a_feed_without_a_set_is_warned_of_and_a_rollback_brings_a_set_back(daemons, tmp_path):
    file = tmp_path / "config.json"
    file.write_text(json.dumps(with_feed(description="new")))
    for verb in ("check", "commit"):
        assert "warning: feed/bad has no set" in command(daemons, verb, file).stderr
    daemons.call("feeds.add", name="bad", entries=[ONE])
    assert not command(daemons, "check", file).stderr

    daemons.call("config.commit", config=null_config())
    assert daemons.call("feeds.list") == {"feeds": []}
    daemons.call("config.rollback")

    assert denied(daemons) == {ONE}


def test_a_change_that_the_data_plane_missed_reaches_it_later(daemons):
    with daemons.frozen():
        assert not daemons.call("feeds.add", name="bad", entries=[ONE])["applied"]
    daemons.wait_for("forwarding")
    wait_until(lambda: denied(daemons) == {ONE}, "the delivery")

    with daemons.frozen():
        daemons.call("feeds.add", name="bad", entries=[TWO])
        assert "not yet in force" in output_of(command(daemons, "block", THREE))
        daemons.kill("turnpiked")
    daemons.start("turnpiked")
    daemons.wait_for("forwarding")
    wait_until(lambda: denied(daemons) == {ONE, TWO, THREE}, "the next turnpiked's delivery")


def test_a_damaged_set_is_named_and_a_load_mends_it(daemons):
    daemons.call("feeds.add", name="bad", entries=[ONE])
    stored = daemons.state_dir / "feeds/bad.list"
    stored.write_bytes(stored.read_bytes()[:-1])

    assert "bad.list is damaged" in complaint(daemons, "feed", "add", "bad", TWO)
    load = [TURNPIKE, "feed", "load", "bad", "-", "--state-dir", daemons.state_dir]
    subprocess.run(load, input=THREE.encode(), check=True, timeout=PATIENCE)
    assert denied(daemons) == {THREE}
    assert not list((daemons.state_dir / "uploads").iterdir())


def damage(path):
    """Returns what it held."""
    content = path.read_bytes()
    path.write_bytes(content[:-9])
    return content


def test_damaged_lists_stop_no_start_and_are_named(tmp_path, capfd):
    with running(tmp_path, with_feed()) as daemons:
        daemons.call("feeds.add", name="bad", entries=[ONE])
        daemons.call("blocks.add", address=TWO)
        damage(tmp_path / "feeds/bad.list")
        damage(tmp_path / "blocks.json")

        restart(daemons)

        assert denied(daemons) == set()
        wait_until(lambda: feed_of(daemons)["error"], "the damage to be found")
        assert "bad.list is damaged" in output_of(command(daemons, "show", "feeds"))
        assert "delete it" in complaint(daemons, "show", "blocks")
        (tmp_path / "list").write_text(THREE)
        output_of(command(daemons, "feed", "load", "bad", tmp_path / "list"))
        assert denied(daemons) == {THREE}
        assert feed_of(daemons)["error"] is None
    log = capfd.readouterr().err
    assert "feed/bad has no set" in log
    assert "nobody is blocked" in log


def test_a_set_that_a_new_data_plane_cannot_read_is_fetched_again(daemons, publisher):
    subscribe(daemons, publisher.url)
    daemons.kill("turnpike-dp")
    damage(daemons.state_dir / "feeds/bad.list")

    daemons.start("turnpike-dp")

    daemons.wait_for("forwarding")
    wait_until(lambda: denied(daemons) == {ONE}, "the download")


@pytest.mark.parametrize(("spoil", "cause"), [(damage, "is damaged"), (os.unlink, "is gone")])
def test_a_commit_keeps_a_set_whose_stored_copy_is_spoilt(daemons, spoil, cause):
    listing = daemons.state_dir / "list.txt"
    listing.write_text(TWO)
    daemons.call("config.commit", config=with_feed(file="list.txt"))
    # Once it has followed a change, turnpiked is done with the data plane's start.
    listing.write_text(ONE)
    wait_until(lambda: denied(daemons) == {ONE}, "the change")
    daemons.call("feeds.refresh", name="bad")
    spoil(daemons.state_dir / "feeds/bad.list")

    assert daemons.call("config.set", path="feeds/bad/description", value="new")["applied"]

    assert cause in complaint(daemons, "feed", "add", "bad", TWO)
    assert denied(daemons) == {ONE}


def test_a_set_that_the_data_plane_refused_is_offered_again(tmp_path, capfd):
    stored = tmp_path / "feeds/bad.list"
    with running(tmp_path, with_feed()) as daemons:
        with daemons.frozen():
            daemons.call("feeds.add", name="bad", entries=[ONE])
            content = damage(stored)
        wait_until(lambda: "did not take" in capfd.readouterr().err, "the refusal")

        stored.write_bytes(content)

        wait_until(lambda: denied(daemons) == {ONE}, "the second offer")


@pytest.mark.parametrize("is_redeclared", [False, True])
def test_no_session_is_judged_by_the_set_of_an_earlier_file(network, firewall, is_redeclared):
    def commit(config):
        firewall.config_file.write_text(json.dumps(config))
        firewall.ask("commit", firewall.config_file)

    def with_file(name, address, policies):
        (firewall.state_dir / name).write_text(address)
        return lab_config(feeds={"old": {"file": name}}, policies=policies)

    commit(with_file("first.txt", SERVER[4], [OUTBOUND]))
    if is_redeclared:
        commit(lab_config(policies=[OUTBOUND]))
    policies = [POLICIES[0] | {"destination": ["feed/old"]}, OUTBOUND]
    with Udp(network.client, network.server, (SERVER[4], 6002)) as talk:
        assert talk.open().echo()
        before = firewall.session(talk)["id"]

        commit(with_file("first.txt" if is_redeclared else "second.txt", TWO, policies))

        assert firewall.session(talk)["id"] == before
        assert firewall.ask("explain", "icmp", CLIENT[4], TWO)["policy"] == "listed"
    commit(lab_config(feeds={"bad": {}}, policies=POLICIES))


def test_a_mapped_address_is_blocked_as_ipv4(daemons):
    assert daemons.call("blocks.add", address=f"::ffff:{ONE}")["address"] == ONE
    daemons.call("blocks.add", address="::ffff:203.0.113.32/124")
    assert denied(daemons) == {ONE, THREE}
    daemons.call("blocks.remove", address=f"::ffff:{ONE}")
    assert denied(daemons) == {THREE}


@pytest.mark.usefixtures("root")
def test_a_user_loads_with_their_own_rights_and_a_reader_only_looks(visitor, publisher):
    state_dir = visitor.home / "state"
    state_dir.mkdir(mode=0o755)
    group = str(visitor.home.stat().st_gid)
    url = publisher.url.replace("//", "//me:hush@") + "?key=hush"
    where = ["--state-dir", state_dir]
    with running(state_dir, with_feed(url=url) | {"management": {"reader-group": group}}) as both:
        wait_until(lambda: denied(both) == {ONE}, "the download")
        for words in (["feeds"], ["config"], ["blocks"]):
            assert "hush" not in output_of(visitor.turnpike("show", *words, *where))
        listing = visitor.write("list", TWO.encode())
        for words in (
            ["block", TWO],
            ["feed", "add", "bad", TWO],
            ["feed", "load", "bad", listing],
        ):
            assert "not permitted" in visitor.turnpike(*words, *where).stderr

        both.call("config.set", path="management/admin-group", value=group)
        output_of(visitor.turnpike("feed", "load", "bad", listing, *where))
        assert denied(both) == {TWO}
        (visitor.home / listing).chmod(0o600)
        assert (
            "Permission denied" in visitor.turnpike("feed", "load", "bad", listing, *where).stderr
        )


def test_metrics_and_completion_know_feeds_and_blocks(daemons, publisher):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    subscribe(daemons, publisher.url)
    daemons.call("config.set", path="metrics", value={"port": port})
    daemons.call("blocks.add", address=TWO)

    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics", timeout=PATIENCE) as page:
        lines = page.read().decode().splitlines()

    assert 'turnpike_feed_entries{feed="bad"} 1' in lines
    assert 'turnpike_feed_failures_total{feed="bad"} 0' in lines
    assert any(line.startswith("turnpike_feed_last_success_age_seconds{") for line in lines)
    assert "turnpike_blocks 1" in lines
    where = ["--state-dir", daemons.state_dir, ""]
    assert output_of(run(TURNPIKE, "complete", "feed", "add", *where)) == "bad\n"
    assert output_of(run(TURNPIKE, "complete", "unblock", *where)) == f"{TWO}\n"
