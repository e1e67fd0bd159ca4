"""Accounts and sign-ins through the socket and the commands, in large numbers and in a pair."""

import contextlib
import ipaddress
import json
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from daemons import INVALID_PARAMS, running
from lab.directories import make_certificate
from lab.host import Host
from lab.network import CLIENT, SERVER, null_config
from lab.pair import PairNetwork, own_address, pair_config
from lab.portal import fetch, set_account, wait_for_page, with_portal
from lab.programs import TURNPIKE, json_of, run
from lab.waiting import wait_until

HASH = "$argon2id$v=19$m=19456,t=2,p=1$c29tZXNhbHRzb21lc2FsdA$" + "A" * 43
MOST = 65536


@pytest.fixture(scope="module")
def daemons(tmp_path_factory):
    with running(tmp_path_factory.mktemp("state"), null_config()) as started:
        yield started


def turnpike(daemons, *words):
    return run(TURNPIKE, *words, "--json", "--state-dir", daemons.state_dir)


def crowd(numbers):
    first = ipaddress.ip_address("10.0.0.0")
    return [{"address": str(first + n), "user": f"u{n}", "groups": ["staff"]} for n in numbers]


def test_an_import_is_whole_or_nothing(daemons, tmp_path):
    file = tmp_path / "people.csv"
    rows = "".join(f'u{n};;"{HASH}";g{n % 10}\r\n' for n in range(15000))
    text = f"User;Password;Password hash;Groups\r\n{rows}Zoë;hush;;\r\n"
    file.write_text(text + "u7;hush;;\r\n", encoding="utf-16", newline="")
    assert (
        "line 15003: this user is on line 9" in turnpike(daemons, "account", "import", file).stderr
    )
    assert daemons.call("accounts.list")["total"] == 0

    file.write_text(text, encoding="utf-16", newline="")
    assert json_of(turnpike(daemons, "account", "import", file))["added"] == 15001
    stored = daemons.state_dir / "accounts.json"
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    assert "hush" not in stored.read_text()
    daemons.kill("turnpiked")
    daemons.start("turnpiked")
    wait_until(lambda: daemons.call("accounts.list", limit=1)["total"] == 15001, "the accounts")
    listed = daemons.call("accounts.list", group="G3", limit=2)
    assert (listed["total"], [row["user"] for row in listed["accounts"]]) == (1500, ["u3", "u13"])
    assert "argon" not in json.dumps(listed)

    too_many = [{"user": f"v{n}", "password-hash": HASH} for n in range(MOST - 15000)]
    assert "the limit" in daemons.answer("accounts.set", accounts=too_many)["error"]["message"]
    file.write_text("user,password\nzoë,new\n")
    result = json_of(turnpike(daemons, "account", "import", file, "--replace"))
    assert (result["changed"], result["removed"]) == (1, 15000)


def test_many_sign_ins_at_once(daemons):
    assert daemons.call("sign-ins.add", sign_ins=crowd(range(15000)))["applied"]
    with ThreadPoolExecutor(30) as threads:
        more = crowd(range(15000, 15060))
        assert all(threads.map(lambda one: daemons.call("sign-ins.add", **one)["applied"], more))
    assert daemons.call("sign-ins.list", limit=1)["total"] == 15060
    assert daemons.call("sign-ins.list", address="10.0.1.0/24")["total"] == 256
    refusal = daemons.answer("sign-ins.add", sign_ins=crowd(range(MOST + 1)))["error"]
    assert "the limit is 65536" in refusal["message"]
    assert daemons.call("sign-ins.remove", address="::ffff:10.0.0.7")["signed-out"] == 1


@pytest.mark.parametrize(
    "fault",
    [{"address": "10.9.0.0/24"}, {"user": "a\nb"}, {"groups": [1]}, {"for": "0s"}, {"usr": "a"}],
)
def test_one_bad_sign_in_spoils_the_call(daemons, fault):
    good = {"address": "10.9.0.1", "user": "new"}
    assert daemons.refusal("sign-ins.add", sign_ins=[good, good | fault]) == INVALID_PARAMS
    assert daemons.call("sign-ins.list", user="new")["total"] == 0


def test_secrets_are_not_shown_in_changes(daemons):
    def radius(secret):
        return {"radius": {"servers": [{"address": "127.0.0.1", "shared-secret": secret}]}}

    ldap = {"servers": [{"address": "::1"}], "user-base": "dc=a", "bind-dn": "cn=a"}
    ldap["bind-password"] = "hush-3"
    answers = [
        daemons.call("config.set", path="users", value=radius("hush-1")),
        daemons.call("config.set", path="users", value=radius("hush-2"), preview=True),
        daemons.answer("config.set", path="users", value=radius("hush\x01")),
        daemons.answer("config.set", path="users", value=radius(["hush"])),
        daemons.answer("config.set", path="users", value=radius(8675309)),
        daemons.call("config.set", path="users/ldap", value=ldap),
        daemons.call("config.set", path="users/ldap/bind-password", value="hush-4"),
        daemons.answer("config.set", path="users/radius/servers/0/shared-secret", value="hush-5"),
        daemons.call("config.delete", path="users"),
        daemons.call("config.diff"),
        daemons.call("config.history"),
    ]
    assert "hush" not in json.dumps(answers)
    assert "8675309" not in json.dumps(answers)


def make_local(state_dir):
    """As if the stored sign-ins had come through the page."""
    file = state_dir / "sign-ins.json"
    file.write_text(file.read_text().replace('"socket"', '"local"'))


def groups_by_user(listed):
    return {row["user"]: row["groups"] for row in listed["sign-ins"]}


def test_sign_ins_follow_their_accounts_at_the_start(tmp_path):
    with running(tmp_path, null_config()) as daemons:
        account = {"user": "u1", "password-hash": HASH, "groups": ["ops"]}
        daemons.call("accounts.set", accounts=[account])
        daemons.call("sign-ins.add", sign_ins=crowd([1, 2]))
        daemons.kill("turnpiked")
        make_local(tmp_path)
        daemons.start("turnpiked")
        daemons.call("sign-ins.add", sign_ins=crowd([3]))
        expected = {"u1": ["ops"], "u3": ["staff"]}
        wait_until(lambda: groups_by_user(daemons.call("sign-ins.list")) == expected, "a review")


@pytest.fixture
def pair(root, tmp_path):
    """The network, the master and the standby."""
    page = make_certificate(tmp_path / "page.pem", "page.lab")
    with contextlib.ExitStack() as stack:
        network = stack.enter_context(PairNetwork())
        taps = [stack.enter_context(contextlib.closing(Host("taps"))) for _ in "ab"]
        config = with_portal(pair_config(), taps[0], page)
        config["cluster"]["members"]["b"]["host"] = {"namespaces": taps[1].namespace}
        a, b = (stack.enter_context(network.member(name)) for name in "ab")
        a.start(config)
        b.start(config)
        yield network, *network.settle(a, b)


def redirect_of(client):
    with client.socket() as connection:
        connection.connect((SERVER[4], 80))
        connection.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        return connection.recv(4096).decode()


def test_sign_ins_and_accounts_survive_a_failover(pair):
    network, master, standby = pair
    first, second = (own_address(4, member.name) for member in (master, standby))
    form = {"user": "alice", "password": "alice-word"}
    set_account(master, "alice", "alice-word")
    wait_for_page(network.client, first)
    assert f"https://{first}/" in redirect_of(network.client)
    assert fetch(network.client, "/sign-in", form, at=first).status == 303
    wait_until(lambda: standby.ask("show", "users")["total"] == 1, "the sign-in")

    master.ask("cluster", "failover")
    standby.wait_for_role("master")
    assert network.client.ping(SERVER[4])
    assert f"at {CLIENT[4]}" in wait_for_page(network.client, second).text
    assert standby.ask("user", "sign-out", "alice")["peer"] == "applied"
    assert master.ask("show", "users")["total"] == 0
    assert f"https://{second}/" in redirect_of(network.client)
    assert fetch(network.client, "/sign-in", form, at=second).status == 303


def test_a_change_after_a_deleted_file_removes_nothing(pair):
    _, a, b = pair

    def add_one_of_each(member, number):
        set_account(member, f"u{number}", "any-word")
        member.ask("user", "sign-in", f"u{number}", f"10.0.0.{number}")
        member.ask("block", f"203.0.113.{number}")

    def counts(member):
        totals = [member.ask("show", name)["total"] for name in ("accounts", "users")]
        return [*totals, len(member.ask("show", "blocks")["blocks"])]

    add_one_of_each(a, 1)
    assert counts(b) == [1, 1, 1]
    assert (a.stop(), b.stop()) == (0, 0)
    for name in ("accounts", "sign-ins", "blocks"):
        (b.state_dir / f"{name}.json").unlink()
    b.start()
    add_one_of_each(b, 2)
    a.start()
    wait_until(lambda: counts(a) == counts(b) == [2, 2, 2], "both members' entries")


def test_sign_ins_follow_the_peers_accounts(pair):
    _, a, b = pair
    for name in ("gone", "moved"):
        set_account(a, name, "any-word")
    assert b.stop() == 0
    a.ask("account", "remove", "gone")
    set_account(a, "moved", "any-word", groups="ops")
    assert a.stop() == 0
    b.start()
    for number, name in enumerate(("gone", "moved", "early"), 1):
        b.ask("user", "sign-in", name, f"10.0.0.{number}", "--groups", "staff")
    assert b.stop() == 0
    make_local(b.state_dir)
    a.start()
    b.start()
    time.sleep(3)  # A review finds a sign-in that is ahead of its account.
    set_account(b, "early", "any-word")
    expected = [{"moved": ["ops"], "early": ["staff"]}] * 2
    wait_until(lambda: [groups_by_user(m.ask("show", "users")) for m in (a, b)] == expected, "both")
