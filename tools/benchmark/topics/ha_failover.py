import itertools
import math
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from ..bench import Bench, Topic, tick
from ..devices import TURNPIKE
from ..errors import DeviceFaultError
from ..failover import crowd, events, lab, probe
from ..failover.events import CYCLE, Event
from ..failover.probe import Outage
from ..results import Figure, Row, Section, Table, Target
from ..testbed import require_memif

CONNECTIONS = 1000
MOST_QUIET_FAILOVERS = 35
AFTERMATH = 0.1  # Longer than an old master goes on forwarding.

NAMES: dict[Event, tuple[str, Target | None]] = {
    events.planned: ("Planned", None),
    events.killed: ("`turnpike-dp` killed", Target("≤", 10)),
    events.link_down: ("Watched link down", Target("≤", 10)),
    events.frozen: ("Node frozen", Target("≤", 50)),
}

Outages = dict[Event, list[Outage]]


def fail_over(pair: lab.Lab, event: Event, look: Callable[[float, float], Outage]) -> Outage:
    successor, since = pair.standby, time.time()
    with event(pair.master):
        until = time.time() + AFTERMATH
        # Meanwhile we start nothing that would take a CPU from the members.
        time.sleep(1.5 * AFTERMATH)
        lab.wait_until(lambda: look(since, until).gap < math.inf, "traffic to come back")
        lab.wait_until(lambda: successor.cluster()["role"] == "master", "the standby to take over")
    pair.swap()
    return look(since, until)


def series(pair: lab.Lab, count: int, after_each: Callable[[], object]) -> tuple[Outages, float]:
    """Also gives the worst gap of the whole time, in which members come back too."""
    outages: Outages = defaultdict(list)
    with probe.probing(pair) as look:
        time.sleep(AFTERMATH)  # For the probe's session to reach the standby.
        since = time.time()
        for event in itertools.islice(itertools.cycle(CYCLE), count):
            outages[event].append(fail_over(pair, event, look))
            after_each()
            pair.settle()
            tick()
        until = time.time()
        time.sleep(AFTERMATH)
        return outages, look(since, until).gap


def row(label: str, figure: Figure) -> Row:
    return Row(label, {TURNPIKE.name: figure})


def gap_rows(outages: Outages, judged: bool) -> Iterator[Row]:
    for event, own in outages.items():
        name, target = NAMES[event]
        gaps, losses = [one.gap for one in own], [one.lost for one in own]
        median = Figure.duration(statistics.median(gaps), "ms", target if judged else None)
        yield row(f"{name}: median gap", median)
        yield row(f"{name}: worst gap", Figure.duration(max(gaps), "ms"))
        if event is events.planned:
            lost = Figure(
                statistics.median_high(losses), "", target=Target("≤", 1) if judged else None
            )
            yield row(f"{name}: median probes lost", lost)
            yield row(f"{name}: most probes lost", Figure(max(losses), ""))


def report_crowd(
    section: Section, pair: lab.Lab, failovers: int, connections: int, broken: int, gaps: list[Row]
) -> None:
    """Adds the table first, so that a run which broke connections keeps its figures."""
    if pair.surprises:
        section.caveats.append(f"The role also moved {pair.surprises} times without our doing.")
    rows = [row("Connections broken", Figure(broken, "", target=Target("≤", 0))), *gaps]
    title = f"{failovers} failovers with {connections:,} busy TCP connections"
    section.tables.append(Table(title, "Measure", rows))
    if broken:
        raise DeviceFaultError(f"{broken:,} of {connections:,} connections broke")


def measure(bench: Bench, section: Section, quiet: int, connections: int) -> None:
    with lab.running(bench.testbed) as pair:
        outages, _ = series(pair, quiet, lambda: None)
        rows = list(gap_rows(outages, judged=True))
        section.tables.append(Table(f"{quiet} failovers with only the probe", "Event", rows))
        with crowd.talking(pair, connections) as count_broken:
            outages, worst = series(pair, bench.failovers, count_broken)
            broken = count_broken()
    rows = [
        row("Worst gap at any time", Figure.duration(worst, "ms")),
        *gap_rows(outages, judged=False),
    ]
    report_crowd(section, pair, bench.failovers, connections, broken, rows)


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    section = Section(
        "A pair with the default heartbeats and source NAT, on taps that Linux bridges join to a "
        "client and a server. A probe crosses one UDP session each way every millisecond. A gap is "
        "the longest wait from sending a probe until it, or a later one, arrives. Each TCP "
        f"connection has {crowd.SMALL:,} bytes echoed every {crowd.PERIOD:g} s, and one in "
        f"{crowd.LARGE_ONE_IN} has {crowd.LARGE:,}. After every failover each must do so again."
    )
    quiet = min(bench.failovers, MOST_QUIET_FAILOVERS)
    try:
        measure(bench, section, quiet, bench.sessions(CONNECTIONS))
    except DeviceFaultError as fault:
        section.faults.append(f"{TURNPIKE.name}: {fault}")
    return section


TOPIC = Topic("the gap in traffic at a failover, and whether connections break", run)
