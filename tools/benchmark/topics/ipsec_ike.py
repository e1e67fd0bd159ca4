import contextlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ..bench import Bench, Topic, tick
from ..devices import TurnpikeInstance
from ..errors import DeviceFaultError
from ..failover import crowd
from ..failover.lab import PATIENCE, wait_until
from ..results import Figure, Section, Table, Target
from ..testbed import require_memif
from ..tunnels import branches, iperf, sites
from ..tunnels import lab as labs
from ..tunnels.certificates import Authority
from ..tunnels.sites import HOME, LYON, SHARED_KEY, Credentials
from .ha_failover import gap_rows, report_crowd, row, series
from .network_routing import noting_faults

REKEYS, QUICK_REKEYS = 10, 1
KEY_LIFETIME = 2
TUNNELS = 1000
LOOK_EVERY = 0.2  # A listing of all tunnels takes CPU time from IKE.
CONNECTIONS = 100
MOST_FAILOVERS = 20
NONE = Target("≤", 0)


@contextlib.contextmanager
def lab_with_peer(bench: Bench, credentials: Credentials) -> Iterator[labs.Lab]:
    with labs.running(bench.testbed) as lab:
        peer = lab.add_strongswan(LYON).strongswan
        peer.load(sites.connection(LYON, HOME, **credentials.connection))
        yield lab


def home_configuration(ike: sites.Keys) -> sites.Keys:
    return sites.configuration(HOME, {LYON: sites.tunnel(HOME, LYON, ike)})


def await_traffic(lab: labs.Lab) -> None:
    wait_until(lambda: lab.answers(HOME, LYON.host()), "the tunnel to carry traffic")


def await_rekey(turnpike: TurnpikeInstance) -> None:
    before = labs.shown(turnpike, LYON)["rekeys"]
    wait_until(lambda: labs.shown(turnpike, LYON)["rekeys"] > before, "a rekey")


def rekey(bench: Bench, section: Section, name: str, credentials: Credentials) -> None:
    rekeys = QUICK_REKEYS if bench.quick else REKEYS
    configuration = home_configuration(credentials.ike | {"key-lifetime": KEY_LIFETIME})
    with lab_with_peer(bench, credentials) as lab:
        turnpike = lab.add_turnpike(HOME, configuration).turnpike
        await_traffic(lab)
        with iperf.streaming(lab.client, lab.server, LYON.host()) as count_broken:
            before = turnpike.drops()
            for _ in range(rekeys):
                await_rekey(turnpike)
                tick()
            broken, drops = count_broken(), turnpike.drops() - before
    rows = [
        row("Connections broken", Figure(broken, "", target=NONE)),
        row("Packets that found no key", Figure(drops["tunnel-down"] + drops["esp-unknown"], "")),
    ]
    section.tables.append(Table(f"{rekeys} rekeys under iperf3, with {name}", "Measure", rows))
    if broken:
        raise DeviceFaultError(f"with {name}, {broken} of {iperf.STREAMS} connections broke")


def await_tunnels(turnpike: TurnpikeInstance, count: int) -> float:
    """Gives the time at which the last came up. Ends when all have, or no more do."""
    most, grew = 0, time.monotonic()
    while most < count and time.monotonic() < grew + PATIENCE:
        time.sleep(LOOK_EVERY)
        states = [tunnel["state"] for tunnel in turnpike.ask("show", "tunnels")["tunnels"]]
        if states.count("up") > most:
            most, grew = states.count("up"), time.monotonic()
            tick()
    return grew


def bring_up(bench: Bench, section: Section) -> None:
    count = bench.sessions(TUNNELS)
    every = [branches.Branch(number) for number in range(count)]
    with labs.running(bench.testbed) as lab:
        gateway = lab.add_strongswan(LYON, branches.OPTIONS)
        branches.settle(gateway, every)
        turnpike = lab.add_turnpike(HOME, branches.hub_configuration([])).turnpike
        began = time.monotonic()
        turnpike.commit(branches.hub_configuration(every))
        took = await_tunnels(turnpike, count) - began
        tunnels = turnpike.ask("show", "tunnels")["tunnels"]
        up = {tunnel["name"] for tunnel in tunnels if tunnel["state"] == "up"}
        carrying = sum(
            branches.answers(lab.client, gateway, one) for one in every if one.name in up
        )
    rows = [
        row("Tunnels that carry traffic", Figure(carrying, "", target=Target("≥", count))),
        row("From the commit until the last is up", Figure.duration(took, "s")),
    ]
    section.tables.append(Table(f"{count:,} tunnels come up through IKEv2", "Measure", rows))
    if carrying < count:
        raise DeviceFaultError(f"{count - carrying:,} of {count:,} tunnels carry no traffic")


def fail_over(bench: Bench, section: Section) -> None:
    count, connections = min(bench.failovers, MOST_FAILOVERS), bench.sessions(CONNECTIONS)
    with lab_with_peer(bench, SHARED_KEY) as lab:
        pair = lab.add_pair(HOME, home_configuration(SHARED_KEY.ike))
        await_traffic(lab)
        with crowd.talking(pair, connections) as count_broken:

            def await_ike() -> None:
                count_broken()
                wait_until(lambda: labs.has_own_keys(pair.master.turnpike, LYON), "IKE's return")

            outages, worst = series(pair, count, await_ike)
            broken = count_broken()
    rows = [
        row("Worst gap at any time", Figure.duration(worst, "ms")),
        *gap_rows(outages, judged=False),
    ]
    report_crowd(section, pair, count, connections, broken, rows)


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    section = Section(
        "Turnpike on taps calls a stock strongSwan, which does ESP in user space. iperf3 sends "
        f"{iperf.EACH_WAY} streams of {iperf.MEGABITS} Mbit/s each way while keys last "
        f"{KEY_LIFETIME} s. Each of the many tunnels has its own identities, key and subnet, and "
        "counts once a datagram has crossed it both ways. The pair's gaps and connections are "
        "measured as in `ha-failover`, through the tunnel, and IKE must be back before the next "
        "failover."
    )
    with tempfile.TemporaryDirectory(prefix="turnpike-bench.") as folder:
        certificates = sites.certified(Authority(Path(folder)), HOME, LYON)
        for name, credentials in (("a pre-shared key", SHARED_KEY), ("certificates", certificates)):
            with noting_faults(section):
                rekey(bench, section, name, credentials)
    for measure in (bring_up, fail_over):
        with noting_faults(section):
            measure(bench, section)
    return section


TOPIC = Topic("rekeys, a thousand tunnels and failovers, against strongSwan", run)
