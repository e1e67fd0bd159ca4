"""Tenants' administrators change their own configurations, and no one else's."""

import contextlib
import fcntl
import json
import os
import re
import select
import socket
from ipaddress import IPv4Address
from pathlib import Path

import pytest

from daemons import CONFLICT, FORBIDDEN, INVALID, INVALID_PARAMS, request, running
from lab.network import null_config
from lab.pair import PATHS, PairNetwork, pair_config
from lab.programs import output_of, run
from lab.tenants import ACME, BETA, User, tenants_config
from lab.waiting import PATIENCE, wait_until

ACTION = "policies/out/action"
NOTE = "policies/outbound/description"
OPERATORS = 63000


@pytest.fixture(scope="module")
def config():
    return tenants_config(management={"reader-group": str(OPERATORS)})


@pytest.fixture(autouse=True)
def _fresh_tenants(firewall):
    if firewall.status()["confirm-by"]:
        firewall.ask("confirm")
    firewall.ask("delete", "tenants")
    firewall.ask("commit", firewall.config_file)


@pytest.fixture
def acme(firewall):
    return User(firewall, ACME.admins)


@pytest.fixture
def beta(firewall):
    return User(firewall, BETA.admins)


def action(user):
    """The stored one, once it is seen to be in force."""
    stored = user.ask("show", "config", ACTION)["config"]
    return stored if user.ask("show", "policies")["policies"][0]["action"] == stored else None


def comments(user):
    return [revision["comment"] for revision in user.ask("history")["revisions"]]


def test_the_document_is_the_tenants_config(firewall, config, acme):
    assert acme.ask("show", "config") == {"revision": 1, "config": ACME.config()}
    route = "routers/only-acme/routes/10.8.0.0/16"
    [change] = acme.ask("set", f"{route}/via", "discard")["changes"]
    assert (change["op"], change["path"]) == ("add", route)
    assert firewall.ask("diff")["changes"][0]["path"] == f"tenants/acme/config/{route}"
    acme.ask("insert", "policies/first", '{"action": "deny"}', "--before", "out")
    acme.ask("move", "policies/first", "--after", "out")
    acme.ask("delete", "policies/only-acme")
    names = [policy["name"] for policy in acme.ask("show", "policies")["policies"]]
    assert names == ["out", "first", "default-policy"]
    assert acme.ask("diff", 1, 2)["changes"] == [change]
    assert acme.answer("config.commit", config=ACME.config())["result"]["revision"] == 6
    assert firewall.ask("show", "config")["config"] == config

    schema = acme.answer("config.schema")["result"]
    assert schema == firewall.ask("schema", "--tenant", "acme")
    assert {"policies", "ports", "tenants"} & set(schema["properties"]) == {"policies"}


def test_completion_keeps_to_the_view(firewall, acme):
    def complete(user, *words):
        program, folder = firewall.folder / "turnpike", firewall.state_dir
        return output_of(user(program, "complete", "set", "--state-dir", folder, *words)).split()

    assert complete(acme.run, "routers/") == ["routers/only-acme/"]
    assert complete(run, "--tenant", "beta", "routers/") == ["routers/only-beta/"]
    assert complete(run, "--tenant", "") == ["acme", "beta"]
    assert complete(run, "tenants/beta/config/po") == ["tenants/beta/config/policies/"]


@pytest.mark.parametrize(
    ("path", "value", "place"),
    [
        ("interfaces/near/vlan", BETA.vlan("near"), "interfaces.near"),
        ("policies/out/from", "trust", "policies[0].from[0]"),
        ("policies/nothing/action", "deny", "policies/nothing"),
        ("tenants/beta/config", {}, "tenants"),
        ("../quota/sessions", 9999, ".."),
        ("admin-group", "0", "admin-group"),
    ],
)
def test_a_problem_has_its_local_place(acme, path, value, place):
    error = acme.answer("config.set", path=path, value=value)["error"]
    assert error["code"] == INVALID
    assert error["data"]["problems"][0]["place"] == place
    assert "beta" not in json.dumps(error)


def test_what_needs_a_restart_is_a_path_in_the_callers_view(firewall, acme):
    own = "interfaces/near/mtu"
    for user, path in ((acme, own), (firewall, f"tenants/acme/config/{own}")):
        assert user.ask("set", path, 9000, "--preview")["needs-restart"] == [path]


def test_history_and_rollback_are_the_tenants_own(firewall, acme, beta):
    acme.ask("set", ACTION, "deny", "--comment", "mine")
    beta.ask("set", ACTION, "reject", "--comment", "theirs")
    firewall.ask("set", NOTE, "kept", "--comment", "the firewall's")
    assert acme.ask("rollback", "--based-on", 2)["revision"] == 3
    assert (action(acme), action(beta)) == ("permit", "reject")
    assert firewall.ask("show", "config", NOTE)["config"] == "kept"
    assert acme.refusal("config.rollback", **{"based-on": 2}) == CONFLICT

    firewall.ask("set", f"tenants/acme/config/{ACTION}", "deny", "--comment", "not for them")
    assert comments(acme) == [None, "rollback to revision 1", "mine", None]
    users = [revision["user"] for revision in acme.ask("history")["revisions"]]
    assert users == ["(firewall)", "nobody", "nobody", "(firewall)"]
    assert "tenant beta: theirs" in comments(firewall)


def test_an_unconfirmed_change_holds_up_no_one_and_outlasts_a_restart(firewall, acme, beta):
    acme.ask("set", ACTION, "deny", "--confirm", "1h")
    beta.ask("set", ACTION, "reject")
    firewall.ask("set", NOTE, "kept")
    assert firewall.status()["confirm-by"] is None
    assert firewall.command("confirm").returncode == 1
    assert beta.refusal("config.confirm") == CONFLICT
    assert acme.refusal("config.set", path=ACTION, value="reject") == CONFLICT

    assert firewall.stop() == 0
    firewall.start()
    assert acme.ask("status")["confirm-by"]
    acme.ask("set", ACTION, "reject", "--confirm", "1s")
    wait_until(lambda: action(acme) == "permit", "the rollback")
    assert action(beta) == "reject"
    assert firewall.ask("show", "config", NOTE)["config"] == "kept"
    assert acme.refusal("config.rollback") == CONFLICT


def test_a_tenant_neither_confirms_nor_delays_the_firewalls_change(firewall, acme, beta):
    acme.ask("set", ACTION, "deny", "--confirm", "1h")
    deadline = firewall.ask("set", NOTE, "risky", "--confirm", "1h")["confirm-by"]
    for method, params in (("confirm", {}), ("rollback", {}), ("commit", {"config": {}})):
        assert beta.refusal(f"config.{method}", **params) == CONFLICT
    assert beta.ask("status")["confirm-by"] is None
    assert acme.ask("confirm") == {"revision": 2}
    assert firewall.status()["confirm-by"] == deadline

    firewall.ask("rollback")
    assert firewall.command("show", "config", NOTE).returncode == 1
    assert (action(acme), acme.ask("status")["confirm-by"]) == ("deny", None)


def test_the_firewalls_rollback_does_not_take_a_tenants_change_for_its_own(firewall, acme):
    mistake = firewall.ask("set", NOTE, "mistake")["revision"]
    acme.ask("set", ACTION, "deny")
    assert "is a tenant's" in firewall.command("rollback").stderr
    assert action(acme) == "deny"
    firewall.ask("rollback", "--to", mistake - 1)
    assert firewall.command("show", "config", NOTE).returncode == 1


def test_the_firewall_confirms_its_revision_after_a_tenant_has(firewall, acme):
    acme.ask("set", ACTION, "deny", "--confirm", "1h")
    revision = firewall.ask("set", NOTE, "risky", "--confirm", "1h")["revision"]
    acme.ask("confirm")
    with contextlib.ExitStack() as stack:
        caller = connect(firewall, stack)
        for named, outcome in ((revision - 1, "error"), (revision, "result")):
            caller.sendall(request("config.confirm", {"revision": named}).encode())
            assert outcome in first_answer([caller])
    assert firewall.status()["confirm-by"] is None


def test_a_deadline_leaves_what_the_firewall_has_changed_since(firewall, acme, beta):
    acme.ask("set", ACTION, "deny", "--confirm", "1h")
    firewall.ask("set", f"tenants/acme/config/{ACTION}", "reject")
    assert acme.ask("status")["confirm-by"] is None

    config = BETA.config()
    del config["interfaces"]["left"], config["interfaces"]["right"], config["bridges"]
    assert "result" in beta.answer("config.commit", config=config, confirm="1h")
    firewall.ask("delete", "tenants/beta/ports/wan")
    firewall.ask("set", "tenants/beta/unconfirmed/until", 1)
    wait_until(lambda: beta.ask("status")["confirm-by"] is None, "the end of the wait")
    assert beta.ask("show", "config")["config"] == config


def with_next_hops(link, count):
    start = IPv4Address("10.0.0.2")
    hops = [start + i for i in range(count)]
    routes = [{"prefix": f"{hop + (1 << 24)}/32", "via": str(hop)} for hop in hops]
    interface = {"link": link, "zone": "z", "addresses": ["10.0.0.1/16"]}
    return {"zones": {"z": {}}, "interfaces": {"i": interface}, "routes": routes}


def test_a_fallback_that_the_data_plane_refuses_holds_up_no_one(tmp_path):
    tenants = {name: {"links": [name], "config": with_next_hops(name, 200)} for name in "ab"}
    tenants["b"]["config"] = with_next_hops("b", 0)
    with running(tmp_path, null_config(tenants=tenants)) as daemons:
        for name in tenants:
            daemons.call("config.commit", tenant=name, config={}, confirm="1h")
        # These leave too few of the data plane's 65,535 next hops for the first one's fallback.
        config = daemons.call("config.get")["config"]
        for number in range(255):
            name = f"t{number}"
            config["tenants"][name] = {"links": [name], "config": with_next_hops(name, 256)}
        config["tenants"]["last"] = {"links": ["last"], "config": with_next_hops("last", 100)}
        for name in tenants:
            config["tenants"][name]["unconfirmed"]["until"] = 1
        daemons.call("config.commit", config=config)
        wait_until(lambda: daemons.call("config.get", tenant="b")["config"], "b's rollback")
        assert daemons.call("status.get", tenant="a")["confirm-by"] is None
        assert daemons.call("config.get", tenant="a")["config"] == {}


def test_a_saved_file_revives_no_wait(firewall, acme):
    acme.ask("set", ACTION, "deny", "--confirm", "1h")
    saved = firewall.folder / "saved.json"
    saved.write_text(json.dumps(firewall.ask("show", "config")["config"]))
    acme.ask("confirm")
    assert not firewall.ask("commit", saved)["changed"]

    usual = firewall.config_file.read_text()
    assert firewall.stop() == 0
    firewall.start(json.loads(saved.read_text()))
    firewall.config_file.write_text(usual)
    assert (action(acme), acme.ask("status")["confirm-by"]) == ("deny", None)


def test_a_new_tenant_inherits_nothing_with_the_name(firewall, acme):
    acme.ask("set", ACTION, "deny", "--comment", "private")
    firewall.ask("delete", "tenants/acme")
    assert acme.refusal("config.get") == FORBIDDEN
    firewall.ask("set", "tenants/acme/admin-group", ACME.admins)
    assert acme.ask("show", "config") == {"revision": 1, "config": {}}
    assert comments(acme) == [None]


def test_groups_decide_the_view_and_the_rights(firewall):
    both = User(firewall, ACME.admins, BETA.readers)
    assert both.refusal("config.get") == INVALID_PARAMS
    assert both.ask("show", "config", "--tenant", "beta")["config"] == BETA.config()
    assert both.refusal("config.set", tenant="beta", path=ACTION, value="deny") == FORBIDDEN
    assert both.ask("set", ACTION, "deny", "--tenant", "acme")["changed"]

    operator = User(firewall, OPERATORS)
    assert len(operator.ask("show", "tenants")["tenants"]) == 2
    assert operator.ask("status", "--tenant", "beta")["tenant"] == "beta"
    assert operator.refusal("config.set", tenant="beta", path=ACTION, value="deny") == FORBIDDEN
    assert operator.refusal("status.get", tenant="nobody") == INVALID_PARAMS
    assert operator.refusal("feeds.list", tenant="beta") == FORBIDDEN


def test_a_tenant_may_send_more_than_a_reader_but_not_without_limit(acme):
    def commit(count):
        return acme.answer("config.commit", config={"policies": padding(count)})

    assert commit(100)["result"]["changed"]
    assert "at most 1048576 bytes" in commit(1100)["error"]["message"]


def padding(count):
    """About a kilobyte for each."""
    return [{"name": f"p{i}", "action": "deny", "description": "x" * 999} for i in range(count)]


def test_a_tenants_config_cannot_grow_past_its_limit(firewall, acme):
    assert "result" in acme.answer("config.set", path="policies", value=padding(990))
    zones = {f"z{i}": {"description": "x" * 999} for i in range(50)} | ACME.config()["zones"]
    error = acme.answer("config.set", path="zones", value=zones)["error"]
    assert "configuration is at most 1048576 bytes" in error["message"]
    firewall.ask("set", "tenants/acme/config/zones", json.dumps(zones))
    assert acme.ask("delete", "zones/z0")["changed"]


def test_tenants_leave_the_firewall_a_reserve(tmp_path):
    tenants = {f"t{i}": {"config": {"policies": padding(990)}} for i in range(12)}
    with running(tmp_path, null_config(tenants=tenants | {"last": {}})) as daemons:
        growth = {"policies": padding(500)}
        error = daemons.answer("config.commit", tenant="last", config=growth)["error"]
        assert "no room" in error["message"]
        daemons.call("config.set", path="tenants/last/config", value=growth)
        daemons.call("config.delete", tenant="last", path="policies/p0")


def connect(firewall, stack, tenant=None, user=0):
    """As root, or as a user who is the tenant's administrator."""
    caller = stack.enter_context(socket.socket(socket.AF_UNIX))
    caller.settimeout(PATIENCE)
    group = os.getegid()
    try:
        if tenant:
            os.setegid(tenant.admins)
            os.seteuid(user)
        caller.connect(str(firewall.state_dir / "control.sock"))
    finally:
        os.seteuid(0)
        os.setegid(group)
    return caller


def first_answer(callers):
    """Takes the caller that has it out of the list."""
    [caller] = select.select(callers, [], [], PATIENCE)[0]
    callers.remove(caller)
    return json.loads(caller.recv(65536))


@contextlib.contextmanager
def stalled_change(firewall, stack):
    """One of acme's keeps the administrators' worker waiting for the lock of its history."""
    firewall.ask("history", "--tenant", "acme")
    history = os.open(firewall.state_dir / "tenants/acme/revisions", os.O_RDONLY)
    stack.callback(os.close, history)
    fcntl.flock(history, fcntl.LOCK_EX)
    caller = connect(firewall, stack)
    change = {"tenant": "acme", "path": ACTION, "value": "deny"}
    caller.sendall(request("config.set", change).encode())
    waiter = re.compile(rf"-> FLOCK .*:{os.fstat(history).st_ino} ")
    wait_until(lambda: waiter.search(Path("/proc/locks").read_text()), "the worker to wait")
    yield
    fcntl.flock(history, fcntl.LOCK_UN)
    assert "result" in first_answer([caller])


@pytest.mark.usefixtures("acme")
def test_a_user_displaces_only_its_own_connections(firewall):
    with contextlib.ExitStack() as stack:
        quiet = connect(firewall, stack, BETA, 64002)
        many = [connect(firewall, stack, ACME, 64001) for _ in range(40)]
        assert all(caller.recv(1) == b"" for caller in many[:-8])
        for caller in (quiet, *many[-8:]):
            caller.sendall(request("status.get", {}).encode())
            assert "result" in first_answer([caller])


@pytest.mark.usefixtures("acme")
def test_a_user_has_one_long_request_waiting(firewall):
    line = (" " * 70000 + request("status.get", {})).encode()
    with contextlib.ExitStack() as stack:
        with stalled_change(firewall, stack):
            callers = [connect(firewall, stack, ACME, 64001) for _ in range(2)]
            other = connect(firewall, stack, BETA, 64002)
            for caller in (other, *callers):
                caller.sendall(line)
            assert first_answer(callers)["error"]["code"] == CONFLICT
            for _ in range(16):
                last = connect(firewall, stack, ACME, 64001)
                last.sendall(line)
                assert first_answer([last])["error"]["code"] == CONFLICT
        assert "result" in first_answer([other])
        last.sendall(line)
        assert "result" in first_answer([last])


def test_one_tenant_cannot_fill_the_queues(firewall, acme, beta):
    with contextlib.ExitStack() as stack:
        with stalled_change(firewall, stack):
            assert "1 may be a change" in acme.command("set", ACTION, "reject").stderr
            assert beta.ask("show", "sessions")["sessions"] == []
            callers = [connect(firewall, stack) for _ in range(8)]
            for caller in callers:
                caller.sendall(request("config.history", {"tenant": "acme"}).encode())
            assert first_answer(callers)["error"]["code"] == CONFLICT
        assert all("result" in first_answer([caller]) for caller in callers)
    assert acme.ask("set", ACTION, "reject")["changed"]


def test_a_tenants_wait_reaches_the_other_member_of_a_pair(config):
    with PairNetwork() as network, network.member("a") as a, network.member("b") as b:
        for member in (a, b):
            member.start(pair_config() | {"tenants": config["tenants"]})
        master, standby = network.settle(a, b)
        here, there = User(master, ACME.admins), User(standby, ACME.admins)
        wait_until(lambda: a.cluster()["configuration"]["in-sync"], "the peer")
        assert here.ask("set", ACTION, "deny", "--confirm", "1h")["peer"] == "applied"
        assert there.ask("status")["confirm-by"]
        assert "not the master" in there.command("confirm").stderr
        assert here.ask("confirm")["peer"] == "applied"
        assert "not the master" in there.command("set", ACTION, "reject").stderr
        assert there.ask("set", ACTION, "reject", "--preview")["changes"]
        assert "is a tenant's" in standby.command("rollback").stderr
        assert (action(here), here.ask("status")["confirm-by"]) == ("deny", None)

        here.ask("set", ACTION, "reject", "--confirm", "1s")
        wait_until(lambda: action(here) == action(there) == "deny", "both rollbacks")
        wait_until(lambda: a.cluster()["configuration"]["in-sync"], "agreement")


def test_a_member_that_was_away_expires_a_wait_and_displaces_nothing(config):
    with PairNetwork() as network, network.member("a") as a, network.member("b") as b:
        for member in (a, b):
            member.start(pair_config() | {"tenants": config["tenants"]})
        master, away = network.settle(a, b)
        wait_until(lambda: master.cluster()["configuration"]["in-sync"], "the peer")
        here, there = User(master, ACME.admins), User(away, ACME.admins)
        here.ask("set", ACTION, "deny", "--confirm", "4s")
        assert away.stop() == 0
        wait_until(lambda: action(here) == "permit", "the rollback")
        master.ask("set", NOTE, "later")
        [warning] = here.ask("set", "zones/far/description", "alone")["warnings"]
        with away.unplugged(*PATHS):
            away.start()
            wait_until(lambda: action(there) == "permit", "its own rollback")
        wait_until(lambda: master.cluster()["configuration"]["in-sync"], "agreement")
        for member in (a, b):
            assert member.ask("show", "config", NOTE)["config"] == "later"
        assert "would replace it" in warning
