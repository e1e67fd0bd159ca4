"""Two whole firewalls as a pair, between real hosts. Nothing asserts how long a failover takes.

Most tests share one pair, take it as they find it, and leave it able to settle.
"""

import contextlib
import http.client
import json
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from scapy.layers.inet6 import ICMPv6ND_NA
from scapy.layers.l2 import ARP

from lab.network import INSIDE, LAN, MASQUERADE, OUTSIDE, SERVER, Network, lab_config
from lab.pair import PATHS, PairNetwork, own_address, pair_config, path_address
from lab.programs import output_of
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until
from lab.wire import Wire

METRICS_PORT = 9469
NOTIFY = 'echo "$1 $2" >>"$0/$3"'


@pytest.fixture(scope="module")
def network(root):
    with PairNetwork() as made:
        yield made


@pytest.fixture(scope="class")
def notices(tmp_path_factory):
    """A folder with a file for each member, and in that a line for each call of `notify`."""
    return tmp_path_factory.mktemp("notices")


@pytest.fixture(scope="class")
def config(notices):
    notify = ["/bin/sh", "-c", NOTIFY, str(notices)]
    return pair_config(notify=notify) | {"metrics": {"port": METRICS_PORT}}


@pytest.fixture(scope="class")
def members(network, config):
    with network.member("a") as a, network.member("b") as b:
        a.start(config)
        b.start(config)
        yield a, b


@pytest.fixture
def pair(network, members):
    """The master and the standby."""
    return network.settle(*members)


def talk(network, kind=Tcp, version=4, port=5000):
    return kind(network.client, network.server, (SERVER[version], port))


@contextlib.contextmanager
def busy_connections(network):
    """TCP through NAT in both families, which must move before and after the block."""
    must_stop = threading.Event()
    rounds = {4: 0, 6: 0}

    def keep_busy(version):
        with talk(network, version=version, port=5001) as conversation:
            assert conversation.open().seen_source.address == OUTSIDE[version]
            while not must_stop.wait(0.002):
                assert conversation.echo(200_000)
                rounds[version] += 1

    def see_progress():
        before = dict(rounds)

        def has_moved():
            for thread in threads:
                if thread.done():
                    thread.result()
            return all(rounds[version] > before[version] + 3 for version in rounds)

        wait_until(has_moved, "the connections to move")

    with ThreadPoolExecutor() as pool:
        threads = [pool.submit(keep_busy, version) for version in rounds]
        try:
            see_progress()
            yield see_progress
            see_progress()
        finally:
            must_stop.set()
        for thread in threads:
            thread.result()


def has_session(member, conversation):
    sessions = member.ask("show", "sessions")["sessions"]
    return conversation.source.port in [one["original"].get("source-port") for one in sessions]


def wait_for_session(member, conversation):
    wait_until(lambda: has_session(member, conversation), f"the session to reach {member.name}")


def role_changes(members):
    return [member.cluster()["role-changes"] for member in members]


def paths_up(member):
    return [path["up"] for path in member.cluster()["paths"]]


def metrics_of(member):
    with member.chassis.socket() as client:
        client.connect(("127.0.0.1", METRICS_PORT))
        connection = http.client.HTTPConnection("127.0.0.1")
        connection.sock = client
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode().splitlines()


def role_events(member):
    lines = (member.state_dir / "events.jsonl").read_text().splitlines(keepends=True)
    events = [json.loads(line)["turnpike"] for line in lines if line.endswith("\n")]
    return [(event["role"], event["cause"]) for event in events if event["event"] == "role"]


def hear_announcements(wire):
    """Returns once the inside addresses have been claimed for the shared MAC address."""

    def claims(layer, is_about_us):
        frame = wire.receive(layer)
        return frame.src == LAN.firewall_mac and is_about_us(frame[layer])

    wait_until(lambda: claims(ARP, lambda arp: arp.psrc == arp.pdst == INSIDE[4]), "ARP")
    wait_until(lambda: claims(ICMPv6ND_NA, lambda na: na.tgt == INSIDE[6] and not na.S), "ND")


def open_idle_sessions(network, member, count):
    """Until the table has so many."""

    def are_open():
        for port in range(10_000, 10_000 + count):
            with network.client.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
                sender.bind(("", port))
                sender.sendto(b"", sink.to)
        return member.status()["sessions"]["active"] >= count

    with talk(network, Udp, port=5004) as sink:
        wait_until(are_open, "the sessions to open")


def uneven_config():
    config, cpus = pair_config(), sorted(os.sched_getaffinity(0))[-2:]
    for name, own in {"a": cpus, "b": cpus[:1]}.items():
        config["cluster"]["members"][name]["dataplane"] = {"express-cpus": own, "slow-cpus": own}
    return config | {"flow": {"early-ageing": 100}}  # So that a full table stays full.


class TestRunningPair:
    def test_show_cluster_gives_roles_and_health(self, pair):
        master, standby = pair
        for member in pair:
            cluster = member.cluster()
            roles = {one["name"]: one["role"] for one in cluster["members"]}
            assert roles == {master.name: "master", standby.name: "standby"}
            assert cluster["paths"][0]["own"] == path_address(PATHS[0], member.name)
            assert paths_up(member) == [True, True]
            assert member.watched("port/wan") == "up"
        text = output_of(standby.command("show", "cluster"))
        assert f"{standby.name}, standby" in text
        assert "Lag" in text

    def test_each_member_answers_for_its_own_address(self, network, pair, version):
        for member in pair:
            assert network.client.ping(own_address(version, member.name))
        assert network.client.ping(INSIDE[version])

    def test_a_session_is_replicated_until_it_is_cleared(self, network, pair):
        master, standby = pair
        with talk(network) as conversation:
            wait_for_session(standby, conversation.open())
            master.ask("clear", "sessions", "--all")
            wait_until(lambda: not has_session(standby, conversation), "the session to end")

    @pytest.mark.parametrize("asked", ["master", "standby"])
    def test_planned_failover_from_either_member(self, network, pair, asked):
        master, standby = pair
        with busy_connections(network):
            member = master if asked == "master" else standby
            assert member.ask("cluster", "failover") == {"master": standby.name}
            master.wait_for_role("standby")
        assert standby.cause() == "planned"

    def test_a_change_of_role_is_announced_and_reported(self, network, pair, notices):
        master, standby = pair
        with contextlib.closing(Wire(network.client)) as wire:
            master.ask("cluster", "failover")
            hear_announcements(wire)

        def is_reported(member, role):
            told = notices / member.name
            return (
                told.exists()
                and told.read_text().endswith(f"{role} planned\n")
                and role_events(member)[-1:] == [(role, "planned")]
                and f'turnpike_cluster_role{{role="{role}"}} 1' in metrics_of(member)
            )

        wait_until(lambda: is_reported(standby, "master"), "word of the new master")
        wait_until(lambda: is_reported(master, "standby"), "word of the new standby")

    def test_verify_finds_no_difference_under_traffic(self, network, pair):
        with busy_connections(network):
            for member in pair:
                verdict = member.ask("cluster", "verify")
                assert verdict["differences"] == []
                assert verdict["compared"] >= 2

    def test_connections_survive_a_kill(self, network, pair):
        master, standby = pair
        with busy_connections(network):
            master.kill_dataplane()
            standby.wait_for_role("master")
        assert standby.cause() == "master-died"
        assert network.settle(*pair) == (standby, master)

    def test_connections_survive_a_freeze_and_a_thaw(self, network, pair):
        master, standby = pair
        with busy_connections(network) as see_progress:
            with master.frozen():
                standby.wait_for_role("master")
                see_progress()
            assert network.settle(*pair) == (standby, master)
        assert standby.cause() == "master-silent"

    def test_a_watched_link_moves_the_role_and_is_damped_when_it_flaps(self, network, pair):
        master, standby = pair
        with busy_connections(network), master.unplugged("wan-tap"):
            standby.wait_for_role("master")
            assert standby.cause() == "link-down"
        for _ in range(4):
            wait_until(lambda: master.watched("port/wan") != "down", "the link to come up")
            with master.unplugged("wan-tap"):
                wait_until(lambda: master.watched("port/wan") == "down", "the link to go down")
        wait_until(lambda: master.watched("port/wan") == "damped", "the link to be damped")
        assert standby.command("cluster", "failover").returncode == 1
        assert standby.role() == "master"
        master.ask("restart")  # Which forgets the flaps.

    @pytest.mark.parametrize("path", PATHS)
    def test_one_cut_path_moves_only_the_replication(self, network, pair, path):
        master, standby = pair
        before = role_changes(pair)
        with master.unplugged(path), talk(network) as conversation:
            expected = [other != path for other in PATHS]
            wait_until(lambda: paths_up(standby) == expected, "the path to be missed")
            wait_for_session(standby, conversation.open())
            assert network.settle(*pair) == pair
        wait_until(lambda: all(paths_up(standby)), "the path to be back")
        assert role_changes(pair) == before

    def test_a_split_heals_with_the_sessions_of_both(self, network, pair):
        master, standby = pair
        with talk(network, Udp, port=5002) as early, talk(network, Udp, port=5003) as late:
            with standby.unplugged("lan", "wan"), contextlib.ExitStack() as split:
                split.enter_context(master.unplugged(*PATHS))
                standby.wait_for_role("master")
                assert master.role() == "master"
                early.open()
                with master.unplugged("lan", "wan"):
                    standby.set_link("lan", "up")
                    standby.set_link("wan", "up")
                    network.wait_for_cables(standby)
                    late.open()
                network.wait_for_cables(master)
                assert not has_session(standby, early)
                assert not has_session(master, late)
                with contextlib.closing(Wire(network.client)) as wire:
                    split.close()
                    assert network.settle(*pair) == (standby, master)
                    hear_announcements(wire)
            assert master.cause() == "split"
            for conversation in (early, late):
                for member in pair:
                    wait_for_session(member, conversation)
                assert conversation.carry(conversation.server, conversation.client, b"hi") == b"hi"

    def test_a_restart_of_turnpiked_moves_nothing(self, network, pair):
        master, _ = pair
        before, pid = role_changes(pair), master.status()["control"]["pid"]
        with busy_connections(network):
            os.kill(pid, signal.SIGKILL)
            assert network.settle(*pair) == pair
        assert master.status()["control"]["pid"] != pid
        assert role_changes(pair) == before

    def test_the_upgrade_procedure_breaks_no_connection(self, network, pair):
        before = {member.status()["dataplane"]["pid"] for member in pair}
        with busy_connections(network) as see_progress:
            for turn, member in enumerate(reversed(pair)):
                member.wait_for_role("standby")
                assert member.ask("restart")["role"] == "standby"
                network.settle(*pair)
                assert member.ask("cluster", "verify")["different"] == 0
                if turn == 0:
                    assert member.ask("cluster", "failover") == {"master": member.name}
                see_progress()
        assert not before & {member.status()["dataplane"]["pid"] for member in pair}

    def test_a_lost_next_hop_moves_the_role(self, network, pair):
        master, standby = pair
        hop = f"next-hop/{SERVER[4]}"
        master.ask("set", "cluster/watch", json.dumps({"next-hops": [SERVER[4]], "probe-ms": 300}))
        assert standby.watched(hop) == "up"
        with busy_connections(network), master.unplugged("wan"):
            standby.wait_for_role("master")
            assert (master.watched(hop), standby.cause()) == ("down", "next-hop-lost")
        master.ask("delete", "cluster/watch")

    def test_preemption_waits_for_the_whole_table(self, network, members, pair):
        preferred, other = members
        other.ask("set", "cluster/preempt-delay", "0")
        preferred.stop()
        other.ask("set", "cluster/preempt", "true")
        with talk(network) as conversation:
            assert conversation.open().echo()
            preferred.start()
            preferred.wait_for_role("master")
            assert preferred.cause() == "preempted"
            assert conversation.echo()
        assert preferred.drops()["tcp-no-session"] == 0


class TestJoining:
    """Each starts with one member alone. It has two packet cores and queues, and the other one."""

    @pytest.fixture
    def lone(self, network):
        with network.member("a") as a, network.member("b") as b:
            a.start(uneven_config())
            a.wait_for_role("master")
            network.wait_for_cables(a)
            yield a, b

    def test_a_full_and_idle_table_is_learned_while_a_link_flaps(self, network, lone):
        master, joiner = lone
        with talk(network) as idle:
            idle.open()
            open_idle_sessions(network, master, master.status()["sessions"]["max"])
            wait_until(lambda: master.drops()["table-full"], "a flow to be refused")
            joiner.start(uneven_config())
            with joiner.unplugged("dmz-tap"), master.unplugged(PATHS[0]):
                wait_until(lambda: joiner.cluster()["replication"]["in-step"], "the table")
            assert network.settle(*lone) == lone
            verdict = joiner.ask("cluster", "verify")
            assert verdict["compared"] == master.status()["sessions"]["max"]
            assert verdict["different"] == 0
            assert joiner.cause() == "started"

            master.kill_dataplane()
            joiner.wait_for_role("master")
            assert idle.carry(idle.server, idle.client, b"still here") == b"still here"

    def test_a_standby_that_stops_reading_holds_no_traffic_up(self, network, lone):
        master, joiner = lone
        joiner.start(uneven_config())
        network.settle(*lone)
        with busy_connections(network) as see_progress:
            with joiner.frozen():
                open_idle_sessions(network, master, 3000)
                see_progress()
                wait_until(lambda: not master.is_ready(), "the standby to be missed")
                assert master.command("cluster", "failover").returncode == 1
            assert network.settle(*lone) == lone
            assert master.ask("cluster", "verify")["different"] == 0

    def test_a_member_with_another_key_learns_nothing(self, network, lone):
        _, stranger = lone
        with talk(network) as conversation, stranger.unplugged("lan", "wan"):
            conversation.open()
            stranger.start(pair_config(key="not what the other one knows"))
            stranger.wait_for_role("master")
            wait_until(lambda: stranger.cluster()["replication"]["trouble"], "a complaint")
            for member in lone:
                assert not member.cluster()["replication"]["connected"]
                assert paths_up(member) == [False, False]
            assert not has_session(stranger, conversation)
            assert conversation.echo()


def test_a_lone_firewall_keeps_connections_across_a_restart(root):
    with Network() as network, network.firewall(lab_config(nat={"source": [MASQUERADE]})) as alone:
        pid = alone.status()["dataplane"]["pid"]
        with busy_connections(network):
            restarted = alone.ask("restart")
        assert restarted["pid"] != pid
        assert restarted["sessions"] >= 2
