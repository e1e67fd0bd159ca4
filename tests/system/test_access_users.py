"""People sign in on the page, against the local accounts, FreeRADIUS and slapd."""

import contextlib
import hashlib
import hmac
import itertools
import json
import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.browser import Browser
from lab.directories import BIND_PASSWORD, RADIUS_SECRET, freeradius, make_certificate, slapd
from lab.host import Host
from lab.network import CLIENT, INSIDE, LAN, SERVER, lab_config
from lab.portal import fetch, requesting, set_account, wait_for_page, with_portal
from lab.programs import output_of, stop
from lab.traffic import Tcp
from lab.waiting import wait_until

SIGNED_IN, REFUSED, SLOWED, UNAVAILABLE = 303, 403, 429, 503
LOCAL = {"address": "127.0.0.1"}
RADIUS = LOCAL | {"shared-secret": RADIUS_SECRET}
LDAP = LOCAL | {"certificate-name": "directory.lab"}
SILENT = {"port": 999}
host_numbers, ipv6_numbers = itertools.count(50), itertools.count()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("users")


@pytest.fixture(scope="module")
def config(network, folder, tmp_path_factory):
    directory = make_certificate(folder / "directory.pem", "directory.lab")
    ldap = {
        "servers": [LDAP],
        "authorities": str(directory),
        "bind-dn": "cn=firewall,dc=lab",
        "bind-password": BIND_PASSWORD,
        "user-base": "dc=lab",
        "group-base": "dc=lab",
        "timeout": 2,
    }
    radius = {"servers": [RADIUS], "timeout": 1}
    page = make_certificate(folder / "page.pem", "page.lab")
    network.chassis.ip("link set lo up")
    with (
        contextlib.closing(Host("taps")) as taps,
        freeradius(network.chassis, tmp_path_factory.mktemp("radius")),
        slapd(network.chassis, tmp_path_factory.mktemp("ldap"), directory),
    ):
        yield with_portal(lab_config(metrics={"port": 9273}), taps, page, radius=radius, ldap=ldap)


@pytest.fixture(scope="module", autouse=True)
def _alice(network, firewall):
    set_account(firewall, "alice", "alice-wörd\n")
    wait_for_page(network.client)


@pytest.fixture(autouse=True)
def _no_secret_is_logged(firewall):
    yield
    for file in (firewall.log, *firewall.state_dir.glob("events.jsonl")):
        assert not any(word in file.read_text() for word in ("hush", "-word", "wörd"))


@pytest.fixture
def source(network):
    """An address that has used up no attempts."""
    address = LAN.address(4, next(host_numbers))
    network.client.ip(f"address add {address}/24 dev eth0")
    return address


@pytest.fixture
def add_ipv6(network):
    """Gives the client more addresses in its /64, until the test ends."""
    with contextlib.ExitStack() as stack:

        def add(count):
            addresses = [LAN.address(6, 1000 + next(ipv6_numbers)) for _ in range(count)]
            for address in addresses:
                network.client.ip(f"address add {address}/64 dev eth0 nodad")
                stack.callback(network.client.ip, f"address del {address}/64 dev eth0")
            return addresses

        yield add


@pytest.fixture
def attempt(network, source):
    def post(user, password):
        form = {"user": user, "password": password}
        return fetch(network.client, "/sign-in", form, source)

    return post


@pytest.fixture
def configure(network, firewall, config):
    """Leaves one source, with some of its keys replaced, until the test ends."""

    def commit(users):
        firewall.config_file.write_text(json.dumps(config | {"users": users}))
        firewall.ask("commit", firewall.config_file)
        time.sleep(0.3)  # The page listens anew after a commit, and nothing says when it has.
        wait_for_page(network.client)

    def only(name, **keys):
        changed = {name: config["users"][name] | keys} if keys else {}
        commit(config["users"] | {"sources": [name]} | changed)

    yield only
    commit(config["users"])


@pytest.fixture
def silent(network):
    """A port that takes datagrams and connections, and never answers."""
    with (
        network.chassis.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp,
        network.chassis.socket(socket.AF_INET, socket.SOCK_STREAM) as tcp,
    ):
        tcp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        for each in (udp, tcp):
            each.bind(("127.0.0.1", SILENT["port"]))
        tcp.listen()
        yield udp, tcp


@pytest.fixture(scope="module")
def browser(network, folder):
    site = folder / "site"
    site.mkdir()
    (site / "news.html").write_text("<p>Today's news")
    command = ("/usr/bin/python3", "-u", "-m", "http.server", "-d", site, 80)
    server = network.server.start(*command, log=folder / "site.log")
    try:
        wait_until(lambda: "Serving" in (folder / "site.log").read_text(), "the web server")
        with Browser(network.client) as started:
            yield started
    finally:
        stop(server)


def who(firewall, address):
    rows = firewall.ask("show", "users", "--address", address)["sign-ins"]
    return [(row["user"], row["source"], row["groups"]) for row in rows]


def events(firewall, address):
    lines = map(json.loads, (firewall.state_dir / "events.jsonl").read_text().splitlines())
    ours = (line for line in lines if line["event_type"] == "user" and line["src_ip"] == address)
    return [(line["turnpike"]["event"], line["turnpike"].get("reason")) for line in ours]


@pytest.mark.parametrize(
    ("name", "password", "known_as"),
    [
        ("Alice", "alice-wörd", ("alice", "local", ["staff"])),
        ("rita", "rita-word", ("rita", "radius", ["staff", "tokens"])),
        ("LENA   lind", "lena-word", ("lena lind", "ldap", ["staff"])),
    ],
    ids=["local", "radius", "ldap"],
)
def test_a_browser_signs_in_and_traffic_passes(
    network, firewall, browser, name, password, known_as
):
    news = f"http://{SERVER[4]}/news.html?by={known_as[1]}&a=b"
    browser.visit(news)
    assert browser.url().startswith(f"https://{INSIDE[4]}")
    browser.submit(user=name, password="a guess")
    assert "password is wrong" in browser.text()
    browser.submit(user=name, password=password)
    if name == "rita":
        assert "Enter the <b>code</b>" in browser.text()
        assert not who(firewall, CLIENT[4])
        browser.submit(password="246810")
    assert f"As {known_as[0]} at {CLIENT[4]}" in browser.text()
    assert who(firewall, CLIENT[4]) == [known_as]
    browser.press("a")
    assert (browser.url(), browser.text()) == (news, "Today's news")

    with Tcp(network.client, network.server, (SERVER[4], 7000)) as conversation:
        assert conversation.open().echo()
        browser.visit(f"https://{INSIDE[4]}/")
        browser.press("button")
        assert "needs to know who you are" in browser.text()
        assert not who(firewall, CLIENT[4])
        assert not firewall.ask("show", "sessions", "--policy", "outbound")["sessions"]


def test_a_browsers_spare_connection_ends_after_the_sign_in(network, firewall, source):
    with network.client.socket() as spare:
        spare.bind((source, 0))
        spare.connect((SERVER[4], 80))
        firewall.ask("user", "sign-in", "tim", source, "--groups", "staff")
        spare.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        assert select.select([spare], [], [], 1)[0]


def test_the_peer_is_signed_in_whatever_a_header_says(network, firewall):
    form = {"user": "alice", "password": "alice-wörd"}
    page = fetch(network.client, "/sign-in", form, CLIENT[6], {"X-Forwarded-For": "10.0.0.1"})
    assert page.status == SIGNED_IN
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert who(firewall, CLIENT[6])
    assert not who(firewall, "10.0.0.1")
    assert firewall.ask("user", "sign-out", "ALICE")["signed-out"] == 1


def test_other_sites_cannot_post(network, firewall, source, attempt):
    assert attempt("alice", "alice-wörd").status == SIGNED_IN
    for origin in ("https://other.example", "null", f"http://{INSIDE[4]}"):
        assert fetch(network.client, "/sign-out", {}, source, {"Origin": origin}).status == REFUSED
    assert who(firewall, source)


def test_hostile_names_stay_text(firewall, source, attempt):
    names = ("*", "len*", "lind)(uid=*", '"><script>', "lind\0", "a\nb", "%s%n\\", "x" * 600)
    for name in names:
        page = attempt(name, "lena-word")
        assert page.status == REFUSED
        assert "<script>" not in page.text
    assert attempt("lind", "").status == REFUSED
    assert not who(firewall, source)
    wait_until(lambda: events(firewall, source) == [("sign-in-failed", "refused")] * 9, "events")


def test_an_unknown_name_takes_as_long_as_a_wrong_password(firewall, configure, attempt):
    def quickest(name):
        times = []
        for _ in range(4):
            start = time.monotonic()
            assert attempt(name, "guess").status == REFUSED
            times.append(time.monotonic() - start)
        return min(times)

    set_account(firewall, "carol", "carol-word")
    configure("local")
    known, unknown = quickest("carol"), quickest("nobody")
    assert unknown > known / 3


def test_events_are_counted(network, attempt):
    def failures():
        page = output_of(network.chassis.run("curl", "-sS", "http://127.0.0.1:9273/metrics"))
        return int(page.partition('_user_events_total{event="sign-in-failed"} ')[2].split()[0])

    before = failures()
    assert attempt("dave", "guess").status == REFUSED
    assert failures() == before + 1


def test_parallel_guesses_are_slowed(attempt):
    with ThreadPoolExecutor(14) as threads:
        pages = list(threads.map(attempt, (f"user{n}" for n in range(14)), ["guess"] * 14))
    assert sorted(page.status for page in pages) == [REFUSED] * 10 + [SLOWED] * 4
    assert attempt("alice", "alice-wörd").status == SLOWED


def test_a_challenge_is_answered_once_and_from_its_address(network, source, attempt):
    token = attempt("rita", "rita-word").text.partition('"challenge" value="')[2][:32]

    def answer(code, address):
        return fetch(network.client, "/sign-in", {"challenge": token, "password": code}, address)

    assert "too long" in answer("246810", CLIENT[4]).text
    assert "not accepted" in answer("000000", source).text
    assert "too long" in answer("246810", source).text


@pytest.mark.parametrize(
    ("source_name", "keys", "status"),
    [
        ("radius", {"servers": [RADIUS | {"port": 1}, RADIUS]}, SIGNED_IN),
        ("radius", {"servers": [RADIUS | {"port": 1}]}, REFUSED),
        ("local", {}, REFUSED),
    ],
    ids=["moved", "replaced", "no-source"],
)
def test_a_challenge_follows_its_server(network, configure, source, source_name, keys, status):
    page = fetch(
        network.client, "/sign-in", {"user": f"rita{source}", "password": "rita-word"}, source
    )
    form = {"challenge": page.text.partition('"challenge" value="')[2][:32], "password": "246810"}
    configure(source_name, **keys)
    page = fetch(network.client, "/sign-in", form, source)
    assert (page.status, "too long" in page.text) == (status, False)


def test_a_user_has_only_so_many_addresses(network, firewall, source, add_ipv6):
    set_account(firewall, "erin", "erin-word")
    firewall.ask("user", "sign-in", "erin", source)
    addresses = add_ipv6(33)
    for address in [*addresses, addresses[-1]]:
        page = fetch(network.client, "/sign-in", {"user": "erin", "password": "erin-word"}, address)
        assert page.status == SIGNED_IN
    rows = firewall.ask("show", "users", "--user", "erin")["sign-ins"]
    assert {row["address"] for row in rows} == {source, *addresses[1:]}
    wait_until(lambda: ("sign-out", "replaced") in events(firewall, addresses[0]), "the event")


def test_every_name_of_an_entry_counts(firewall, source, attempt):
    for name in ("zed", "abe"):
        assert attempt(name, f"{name}-word").status == REFUSED
    assert attempt("pat", "pat-word").status == SIGNED_IN
    assert who(firewall, source) == [("pat", "ldap", ["ops"])]


def test_one_users_groups_do_not_shut_the_directory(configure, attempt):
    configure("ldap")
    assert attempt("max", "max-word").status == UNAVAILABLE
    with ThreadPoolExecutor(4) as threads:
        pages = list(threads.map(attempt, ["pat"] * 4, ["pat-word"] * 4))
    assert [page.status for page in pages] == [SIGNED_IN] * 4


def test_radius_is_dead_only_after_silence_for_several_users(configure, attempt, silent):
    def count_asked(*names):
        with ThreadPoolExecutor(len(names)) as threads:
            pages = list(threads.map(attempt, names, ["any"] * len(names)))
        assert {page.status for page in pages} == {UNAVAILABLE}
        senders = set()
        while select.select([silent[0]], [], [], 0)[0]:
            senders.add(silent[0].recvfrom(4096)[1])
        return len(senders)

    configure("radius", servers=[RADIUS | SILENT])
    assert count_asked("ann", "ann", "ann") == 3
    assert count_asked("ben", "cid") == 2
    assert count_asked("dan", "eve") == 1


def test_a_sign_in_expires(network, firewall, source):
    firewall.ask("user", "sign-in", "tim", source, "--groups", "staff", "--for", "1s")
    assert network.client.ping(SERVER[4], "-I", source)
    expected = [("sign-in", None), ("sign-out", "expired")]
    wait_until(lambda: events(firewall, source) == expected, "the expiry")
    assert not who(firewall, source)
    assert not network.client.ping(SERVER[4], "-I", source, "-W", 0.3)


def test_an_account_takes_its_sign_ins_with_it(network, firewall, source, attempt):
    set_account(firewall, "bob", "bob-word", groups="guests")
    assert attempt("bob", "bob-word").status == SIGNED_IN
    firewall.ask("account", "set", "bob", "--groups", "staff", "--keep-password")
    assert network.client.ping(SERVER[4], "-I", source)
    result = firewall.ask("account", "remove", "bob")
    assert (result["signed-out"], result["ended"]) == (1, 1)
    assert attempt("bob", "bob-word").status == REFUSED


@pytest.mark.usefixtures("silent")
def test_the_next_server_is_tried(configure, attempt):
    configure("radius", servers=[RADIUS | {"port": 1}, RADIUS | SILENT, RADIUS])
    assert "One more step" in attempt("rita", "rita-word").text
    configure("ldap", servers=[LDAP | {"port": 1}, LDAP | SILENT, LDAP | {"tls": "starttls"}])
    assert attempt("lind", "lena-word").status == SIGNED_IN


def test_a_directory_must_prove_who_it_is(configure, attempt, folder):
    for tls in ("ldaps", "starttls"):
        configure("ldap", servers=[LDAP | {"tls": tls, "certificate-name": "other.lab"}])
        assert attempt("lind", "lena-word").status == UNAVAILABLE
    configure("ldap", authorities=str(make_certificate(folder / "other.pem", "directory.lab")))
    assert attempt("lind", "lena-word").status == UNAVAILABLE


def accept_next(server, authenticator):
    """Answers as a RADIUS server whose Message-Authenticator is right, wrong or absent."""
    request, peer = server.recvfrom(4096)
    secret = RADIUS_SECRET.encode()
    attributes = b"" if authenticator == "absent" else b"\x50\x12" + bytes(16)
    head = bytes([2, request[1], 0, 20 + len(attributes)])
    if authenticator == "right":
        attributes = b"\x50\x12" + hmac.digest(secret, head + request[4:20] + attributes, "md5")
    digest = hashlib.md5(head + request[4:20] + attributes + secret).digest()
    server.sendto(head + digest + attributes, peer)


@pytest.mark.parametrize(
    ("authenticator", "is_required", "status"),
    [
        ("right", True, SIGNED_IN),
        ("absent", True, UNAVAILABLE),
        ("absent", False, SIGNED_IN),
        ("wrong", False, UNAVAILABLE),
    ],
)
def test_radius_replies_must_be_signed(
    configure, attempt, silent, authenticator, is_required, status
):
    configure("radius", servers=[RADIUS | SILENT], **{"require-message-authenticator": is_required})
    server = threading.Thread(target=accept_next, args=(silent[0], authenticator))
    server.start()
    assert attempt(authenticator, "any").status == status
    server.join()


def test_a_renewed_certificate_is_taken_up(network, firewall, folder):
    before = fetch(network.client).certificate
    (folder / "page.pem").write_text("half written")
    wait_until(lambda: "keeps its certificate" in firewall.log.read_text(), "a message")
    assert fetch(network.client).certificate == before
    make_certificate(folder / "page.pem", "page.lab")
    wait_until(lambda: fetch(network.client).certificate != before, "the new certificate")


def test_idle_connections_displace_only_their_own(network, source):
    with contextlib.ExitStack() as stack:

        def connect(address):
            made = stack.enter_context(network.client.socket())
            made.bind((address, 0))
            made.connect((INSIDE[4], 443))
            return made

        other = connect(CLIENT[4])
        crowd = [connect(source) for _ in range(300)]
        assert crowd[0].recv(1) == b""
        assert fetch(network.client, source=source).status == 200
        assert not select.select([other], [], [], 0)[0]


def test_an_ipv6_network_displaces_only_its_own(network, add_ipv6):
    with contextlib.ExitStack() as stack:

        def connect(family, address, page):
            made = stack.enter_context(network.client.socket(family))
            made.bind((address, 0))
            made.connect((page, 443))
            return made

        other = connect(socket.AF_INET, CLIENT[4], INSIDE[4])
        crowd = [connect(socket.AF_INET6, address, INSIDE[6]) for address in add_ipv6(20) * 15]
        assert fetch(network.client, source=CLIENT[6]).status == 200
        assert select.select([crowd[200]], [], [], 1)[0]
        assert not select.select([other, *crowd[-60:]], [], [], 0)[0]


def test_the_page_returns_with_the_data_plane(network, firewall, source, attempt):
    assert attempt("alice", "alice-wörd").status == SIGNED_IN
    output_of(firewall.command("restart"))
    network.wait_for_links()
    wait_for_page(network.client)
    assert network.client.ping(SERVER[4], "-I", source)


def test_a_hung_server_holds_up_nothing_else(network, firewall, config, configure, source, silent):
    configure("ldap", servers=[LDAP | SILENT], timeout=30)
    form = {"user": "lind", "password": "lena-word"}
    with requesting(network.client, "/sign-in", form, source), silent[1].accept()[0]:
        start = time.monotonic()
        assert fetch(network.client).status == 200
        assert firewall.stop() == 0
        assert time.monotonic() - start < 5
    firewall.start(config)
    network.wait_for_links()
