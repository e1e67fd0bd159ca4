import itertools
import statistics
import time
from collections import defaultdict

from ..bench import Bench, Topic, tick
from ..failover import crowd, events, probe
from ..results import Figure, Section
from ..routing import pair, wiring
from ..testbed import require_memif
from .ha_failover import fail_over, report_crowd, row
from .network_routing import CALM, noting_faults

CONNECTIONS = 1000
MOST_FAILOVERS = 21
# An odd number, so that each member meets each in turn.
CAUSES: dict[str, events.Event] = {
    "Planned": events.planned,
    "`turnpike-dp` killed": events.killed,
    "Turnpike frozen": events.frozen,
}


def measure(bench: Bench, section: Section) -> None:
    count, connections = min(bench.failovers, MOST_FAILOVERS), bench.sessions(CONNECTIONS)
    gaps: dict[str, list[float]] = defaultdict(list)
    with (
        pair.running(bench.testbed, wiring.EXAMPLES_BFD_MS) as lab,
        probe.probing(lab) as look,
        crowd.talking(lab, connections) as count_broken,
    ):
        for name, event in itertools.islice(itertools.cycle(CAUSES.items()), count):
            time.sleep(CALM)
            lab.settle()  # A pause of the machine may have moved the role meanwhile.
            gaps[name].append(fail_over(lab, event, look).gap)
            lab.settle()
            broken = count_broken()
            tick()
    rows = []
    for name, own in gaps.items():
        rows.append(row(f"{name}: median gap", Figure.duration(statistics.median(own), "ms")))
        rows.append(row(f"{name}: worst gap", Figure.duration(max(own), "ms")))
    report_crowd(section, lab, count, connections, broken, rows)


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    section = Section(
        "`conf/routed-pair.json` on taps, with FRR and `follow-role` on each member, between two "
        "routers that run FRR. Each router speaks BGP to both members, and BFD sends every "
        f"{wiring.EXAMPLES_BFD_MS} ms. No IP address moves. Gaps and connections are measured as "
        "in `ha-failover`."
    )
    with noting_faults(section):
        measure(bench, section)
    return section


TOPIC = Topic("failovers of a pair between two BGP routers", run)
