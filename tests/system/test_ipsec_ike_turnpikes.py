"""IKE with more than one Turnpike: one at each end, or a pair at one."""

import pytest

from benchmark.failover import crowd, events
from benchmark.failover import lab as failover_lab
from benchmark.tunnels import lab as labs
from benchmark.tunnels import sites
from benchmark.tunnels.sites import HOME, LYON, SHARED_KEY
from lab.tunnels import GIVING_UP, lab_on_this_machine, wait_for_traffic
from lab.waiting import wait_until

CONNECTIONS = 5


@pytest.fixture
def lab(root):
    with lab_on_this_machine() as made:
        yield made


def towards(own, other, **ike):
    return sites.configuration(own, {other: sites.tunnel(own, other, SHARED_KEY.ike | ike)})


def spis(turnpike, site, direction):
    associations = labs.shown(turnpike, site)["associations"]
    return {sa["spi"] for sa in associations if sa["direction"] == direction}


def test_two_turnpikes_that_both_initiate_agree_on_plain_esp(lab):
    home, lyon = (
        lab.add_turnpike(site, sites.configuration(site, {})).turnpike for site in (HOME, LYON)
    )
    short = {"key-lifetime": 2}  # So that their rekeys meet too.
    home.commit(towards(HOME, LYON, **short))
    lyon.commit(towards(LYON, HOME, **short))
    wait_for_traffic(lab, HOME, LYON)
    with crowd.talking(lab, CONNECTIONS) as count_broken:
        wait_until(lambda: labs.shown(home, LYON)["rekeys"] >= 2, "two rekeys")
        assert count_broken() == 0
    associations = labs.shown(home, LYON)["associations"]
    assert {(sa["encapsulated"], sa["extended-sequence"]) for sa in associations} == {(False, True)}

    def have_one_pair_of_sas():
        sending = spis(home, LYON, "outbound")
        return len(sending) == 1 and sending <= spis(lyon, HOME, "inbound")

    wait_until(have_one_pair_of_sas, "the spare SAs to go")


@pytest.mark.parametrize("initiates", [True, False], ids=["initiator", "responder"])
def test_a_tunnel_outlasts_failovers_and_ike_comes_back(lab, monkeypatch, initiates):
    usual = failover_lab.cluster_section
    monkeypatch.setattr(failover_lab, "cluster_section", lambda: usual() | {"dead-ms": 1000})
    gateway = lab.add_strongswan(LYON)
    peer = gateway.strongswan
    peer.load(sites.connection(LYON, HOME, **SHARED_KEY.connection))
    pair = lab.add_pair(HOME, towards(HOME, LYON, initiate=initiates))
    if not initiates:
        peer.initiate(HOME.name)
    wait_for_traffic(lab, HOME, LYON)

    def sending(member):
        return spis(member.turnpike, LYON, "outbound")

    with crowd.talking(lab, CONNECTIONS) as count_broken:
        for event in (events.planned, events.killed):
            pair.settle()
            wait_until(lambda: sending(pair.standby) == sending(pair.master), "the standby's keys")
            old, dropped = sending(pair.master), pair.standby.turnpike.drops()["tunnel-down"]
            with event(pair.master):
                wait_until(lambda: pair.standby.cluster()["role"] == "master", "the takeover")
            pair.swap()
            assert count_broken() == 0
            wait_until(lambda: labs.has_own_keys(pair.master.turnpike, LYON), "IKE", GIVING_UP)
            assert sending(pair.master) - old
            assert count_broken() == 0
            assert pair.master.turnpike.drops()["tunnel-down"] == dropped
    assert gateway.seen_in_the_clear() == 0
