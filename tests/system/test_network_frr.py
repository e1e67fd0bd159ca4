"""The examples of conf/frr/ against a second FRR. Its BFD is slow, to bear a busy machine."""

import json
import os

import pytest

from benchmark import testbed as testbeds
from benchmark.failover import crowd, events
from benchmark.failover import lab as failover_lab
from benchmark.routing import flood, pair, single, wiring
from lab.programs import BUILD
from lab.waiting import wait_until

BFD_MS = 300
CONNECTIONS = 10
IPV6 = ("2001:db8:b::/64", "2001:db8:a::/64")


@pytest.fixture
def testbed(root):
    cpus = sorted(os.sched_getaffinity(0))
    return testbeds.memif(BUILD, cpus[:1], cpus[-1:])


@pytest.mark.parametrize("protocol", single.PROTOCOLS)
def test_connections_move_to_the_other_path_in_a_flood(testbed, protocol):
    with single.running(testbed, protocol, BFD_MS) as lab:
        lab.settle()
        lab.await_path("core1", *IPV6)
        lab.client.host.run("ping -c 1 -w 20 2001:db8:b::2")
        assert [route["origin"] for route in single.learned(lab.turnpike, wiring.SERVERS)] == [
            protocol
        ]
        static = "ip route show 198.19.0.0/16"
        wait_until(lambda: protocol in lab.router.host.run(static), "the static route")
        with crowd.talking(lab, CONNECTIONS) as count_broken:
            with flood.flooding(lab), lab.cut("core1"):
                lab.await_path("core2")
                lab.await_path("core2", *IPV6)
                assert count_broken() == 0
                peers = json.loads(lab.frr.vtysh("show bfd peers counters json"))
            assert {peer["session-down"] for peer in peers if peer["interface"] == "core2"} == {0}
            lab.await_path("core1")
            assert count_broken() == 0


def check_that_a_restarted_frr_gets_its_role(lab):
    marks = ["bgp graceful-shutdown", "max-metric router-lsa administrative"]
    frr = lab.frrs[lab.name_of(lab.master)]
    frr.stop()
    frr.configuration += f"router ospf\n network 10.0.1.0/29 area 0\n {marks[1]}\nexit\n"
    frr.start()

    def marked():
        running = frr.vtysh("show running-config")
        return [mark for mark in marks if mark in running]

    wait_until(lambda: marked() == [], "FRR to be the master's")
    lab.settle()
    lab.master.turnpike.ask("cluster", "failover")
    wait_until(lambda: marked() == marks, "FRR to be the standby's")


def test_a_pair_fails_over_between_two_routers(testbed, monkeypatch):
    usual = failover_lab.cluster_section
    monkeypatch.setattr(failover_lab, "cluster_section", lambda: usual() | {"dead-ms": 1000})
    with pair.running(testbed, BFD_MS) as lab, crowd.talking(lab, CONNECTIONS) as count_broken:
        for event in (events.planned, events.killed):
            with event(lab.master):
                wait_until(lambda: lab.standby.cluster()["role"] == "master", "the takeover")
            lab.swap()
            assert count_broken() == 0
            lab.settle()
        check_that_a_restarted_frr_gets_its_role(lab)
        assert count_broken() == 0
