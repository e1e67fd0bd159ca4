"""Changes reach both members of a pair: two turnpiked in namespaces, joined by two veths."""

import contextlib
import json
import subprocess

import pytest

from daemons import Daemons, with_policies
from lab.host import Host
from lab.programs import BUILD, TURNPIKE, stop
from lab.waiting import wait_until

CLUSTER = {
    "name": "edge",
    "key": "what only these two know",
    "members": {
        name: {"id": number, "addresses": [f"10.99.0.{number}", f"fd99::{number}"]}
        for number, name in enumerate("ab", 1)
    },
}
FEEDS = {"bad": {}, "names": {"type": "domains"}}


def pair_config(prefix="first", **sections):
    return with_policies(prefix, **({"cluster": CLUSTER, "feeds": FEEDS} | sections))


class Member(Daemons):
    def __init__(self, host, state_dir):
        super().__init__(state_dir)
        self.host = host
        state_dir.mkdir()

    def launch(self, *command):
        self.processes["turnpiked"] = subprocess.Popen(
            ["ip", "netns", "exec", self.host.namespace, *command, "--state-dir", self.state_dir]
        )
        wait_until(self._answers, "turnpiked")

    def start_control(self):
        self.launch(BUILD / "turnpiked")

    def stop(self):
        if "turnpiked" in self.processes:
            assert stop(self.processes.pop("turnpiked")) == 0

    def policy(self):
        return self.call("config.get")["config"]["policies"][0]["name"].removesuffix("0")

    def commit(self, prefix, **options):
        return self.call("config.commit", config=pair_config(prefix), **options)

    def newest(self):
        return self.call("config.history")["revisions"][0]

    def blocks(self):
        return {block["address"] for block in self.call("blocks.list")["blocks"]}

    def entries(self, name):
        return self.call("feeds.list", name=name)["feeds"][0]["entries"]

    def load(self, name, lines):
        ticket = self.call("feeds.upload", name=name)["upload"]
        (self.state_dir / "uploads" / ticket).write_text("\n".join(lines))
        return self.call("feeds.load", name=name, upload=ticket)

    def wait_for_peer(self):
        def is_shared():
            return self.call("config.commit", config=self.call("config.get")["config"])["peer"]

        wait_until(lambda: is_shared() == "applied", "the peer")


@pytest.fixture(scope="module")
def hosts(root):
    with contextlib.closing(Host("a")) as a, contextlib.closing(Host("b")) as b:
        for path in range(2):
            a.ip(f"link add p{path} type veth peer name p{path} netns {b.namespace}")
        for number, host in enumerate((a, b), 1):
            host.ip(f"address add 10.99.0.{number}/24 dev p0")
            host.ip(f"address add fd99::{number}/64 dev p1 nodad")
            for device in ("lo", "p0", "p1"):
                host.ip(f"link set {device} up")
        yield a, b


@pytest.fixture
def members(hosts, tmp_path):
    made = [Member(host, tmp_path / name) for host, name in zip(hosts, "ab", strict=True)]
    with contextlib.ExitStack() as stack:
        for member in made:
            stack.callback(member.stop)
        yield made


@pytest.fixture
def pair(members):
    for member in members:
        member.start_control()
        member.commit("first")
    members[0].wait_for_peer()
    return members


@contextlib.contextmanager
def apart(a, b):
    """Yields a function that makes b the one that runs, so that they never meet."""

    def switch():
        a.stop()
        b.start_control()

    b.stop()
    yield switch
    a.start_control()


def test_a_commit_and_its_rollback_reach_both(pair):
    a, b = pair
    assert a.commit("second", comment="why")["peer"] == "applied"
    assert b.policy() == "second"
    assert (b.newest()["user"], b.newest()["comment"]) == ("root", "from member a: why")
    assert b.call("config.rollback")["peer"] == "applied"
    assert a.policy() == "first"


def test_a_confirmation_counts_on_either(pair):
    a, b = pair
    assert a.commit("second", confirm="1h")["peer"] == "applied"
    assert b.newest()["confirmed"] is False
    assert b.call("config.confirm")["peer"] == "applied"
    assert a.newest()["confirmed"] is True


def test_the_survivor_rolls_back_to_what_it_had_missed(pair):
    a, b = pair
    b.stop()
    result = a.commit("missed")
    assert result["peer"] == "pending"
    assert "once it is connected" in result["warnings"][-1]
    b.start_control()
    a.commit("risky", confirm="5s")
    wait_until(lambda: b.policy() == "risky", "the commit")
    a.kill("turnpiked")
    wait_until(lambda: b.policy() == "missed", "the rollback")
    a.start_control()
    wait_until(lambda: a.policy() == "missed", "the other rollback")


def test_the_later_of_two_commits_wins(pair, capfd):
    a, b = pair
    with apart(a, b) as switch:
        lost = a.commit("earlier")["revision"]
        switch()
        b.commit("later")
    wait_until(lambda: a.policy() == "later", "the winner")
    a.wait_for_peer()
    assert a.call("config.get", revision=lost)["config"] == pair_config("earlier")
    assert "both members changed the configuration" in capfd.readouterr().err


def test_a_wiped_member_takes_everything(pair):
    a, b = pair
    b.call("blocks.add", address="203.0.113.1")
    b.load("bad", ["198.51.100.1", "198.51.100.3"])
    a.stop()
    a.state_dir.rename(a.state_dir.with_name("old"))
    a.state_dir.mkdir()
    a.start_control()
    a.commit("start-up")
    wait_until(lambda: a.policy() == "first" and a.blocks() and a.entries("bad") == 2, "it all")
    assert b.policy() == "first"


def test_a_new_key_travels_over_the_old_link(pair):
    a, b = pair
    config = pair_config(cluster=CLUSTER | {"key": "another secret of theirs"})
    assert a.call("config.commit", config=config)["peer"] == "applied"
    b.stop()
    b.start_control()
    a.wait_for_peer()


def test_blocks_from_both_sides_all_hold(pair):
    a, b = pair
    for address in ("203.0.113.1", "203.0.113.2"):
        assert a.call("blocks.add", address=address)["peer"] == "applied"
    with apart(a, b) as switch:
        a.call("blocks.remove", address="203.0.113.1")
        a.call("blocks.add", address="2001:db8::/48", **{"for": "1h"})
        switch()
        b.call("blocks.remove", address="203.0.113.2")
        b.call("blocks.add", address="203.0.113.4")
    wait_until(lambda: a.blocks() == b.blocks() == {"2001:db8::/48", "203.0.113.4"}, "the merge")


def test_a_refusal_is_reported_and_tried_again(pair):
    a, b = pair
    damaged = b.state_dir / "blocks.json"
    damaged.write_text("damaged")
    result = a.call("blocks.add", address="203.0.113.1")
    assert result["peer"] == "pending"
    assert "member b refuses this change" in result["warnings"][0]
    damaged.unlink()
    wait_until(b.blocks, "the second try")


def test_a_load_and_edits_from_both_sides_all_hold(pair):
    a, b = pair
    a.load("bad", (f"11.{n >> 15}.{n >> 7 & 255}.{n << 1 & 255}" for n in range(100000)))
    wait_until(lambda: b.entries("bad") == 100000, "the list")
    assert b.call("feeds.add", name="names", entries=["one.example"])["peer"] == "applied"
    with apart(a, b) as switch:
        a.call("feeds.remove", name="bad", entries=["11.0.0.0", "11.0.0.2"])
        a.call("feeds.add", name="names", entries=["two.example"])
        switch()
        b.call("feeds.add", name="bad", entries=["12.0.0.1"])
        b.call("feeds.add", name="names", entries=["three.example"])
    for member in pair:
        wait_until(lambda m=member: (m.entries("bad"), m.entries("names")) == (99999, 3), "edits")


def test_each_reads_its_own_source_and_shares_the_edits(pair):
    a, b = pair
    (a.state_dir / "list").write_text("198.51.100.1\n")
    (b.state_dir / "list").write_text("198.51.100.1\n198.51.100.3\n")
    a.call("config.commit", config=pair_config(feeds={"read": {"file": "list"}}))
    assert a.call("feeds.add", name="read", entries=["203.0.113.1"])["peer"] == "applied"
    assert (a.entries("read"), b.entries("read")) == (2, 3)
    assert a.call("feeds.refresh", name="read", forget_edits=True)["peer"] == "applied"
    wait_until(lambda: b.entries("read") == 2, "the refresh")


def test_only_a_changed_start_up_file_is_a_change(members, tmp_path):
    a, b = members
    path = tmp_path / "pair.json"

    def run(prefix):
        a.stop()
        path.write_text(json.dumps(pair_config(prefix)))
        a.launch(TURNPIKE, "run", path)
        a.wait_for("forwarding")

    run("first")
    b.start_control()
    b.commit("first")
    b.wait_for_peer()
    b.commit("second")
    wait_until(lambda: a.policy() == "second", "the commit")
    a.settled()
    run("first")
    a.wait_for_peer()
    assert (a.policy(), b.policy()) == ("second", "second")
    run("third")
    wait_until(lambda: b.policy() == "third", "the changed file")
