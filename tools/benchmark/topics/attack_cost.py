import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..bench import Bench, Readings, Topic, tick
from ..defence import (
    FEED,
    FEED_ENTRIES,
    FEED_POLICIES,
    THRESHOLDS,
    Defended,
    every_screen,
    host_text,
    write_feed,
)
from ..errors import DeviceFaultError
from ..results import Figure, Row, Section, Table, Target, median_of
from ..testbed import off_the_device, require_memif
from ..trials import WARM_UP_SECONDS, Run
from ..workload import CLIENTS, SERVERS, SERVICE_PORT, Case

PAIRS_PER_ROUND = 8
CONNECTIONS_SHRINK = 6  # A turn has this much fewer than the table could hold.
LISTED = int(CLIENTS[0]) + 1


@dataclass(frozen=True)
class Load:
    case: Case
    turn: Callable[[Run], Figure]
    target: Target


def connections(run: Run) -> Figure:
    run.turnpike.ask("clear", "sessions", "--all")
    return run.connections()


def alternate(run: Run, load: Load, devices: dict[str, Defended], pairs: int) -> Readings:
    """The two turns of a pair have one commit between them, and each goes first as often."""
    configurations = {
        name: one.configuration(run.testbed, run.case) for name, one in devices.items()
    }
    turns: dict[str, list[Figure]] = {name: [] for name in devices}
    first, second = devices
    for _ in range(pairs):
        turns[first].append(load.turn(run))
        run.turnpike.commit(configurations[second])
        turns[second].append(load.turn(run))
        first, second = second, first
        tick()
    ratios = [Figure(on.value / off.value, "") for on, off in zip(*turns.values(), strict=True)]
    ratio = replace(median_of(ratios), target=load.target)
    return {"ratio": ratio} | {name: median_of(figures) for name, figures in turns.items()}


def check_defences(run: Run, earlier_drops: Counter[str]) -> None:
    """They must have dropped nothing, and yet the feed must be in force."""
    if run.turnpike.drops() != earlier_drops:
        raise DeviceFaultError("the load was to stay below every threshold")
    flow = ("tcp", f"{host_text(LISTED)}:40000", f"{SERVERS[1]}:{SERVICE_PORT}")
    if run.turnpike.ask("explain", *flow)["policy"] != FEED_POLICIES["source"]:
        raise DeviceFaultError("the feed does not bar a host that it lists")


def measure(bench: Bench, label: str, load: Load, feed: Path, pairs: int) -> dict[str, Row]:
    plain = Defended(spare_sessions=bench.headline_case().sessions - load.case.sessions)
    defended = replace(plain, screens=every_screen(THRESHOLDS), denies_feed=True)

    def take_turns(run: Run) -> Readings:
        earlier_drops = run.turnpike.drops()  # A first frame may have met a link that was down.
        with off_the_device(run.testbed):
            run.turnpike.ask("feed", "load", FEED, str(feed))
            run.open()
            readings = alternate(run, load, {"with": defended, "without": plain}, pairs)
        check_defences(run, earlier_drops)
        return readings

    results = bench.compare({label: load.case}, take_turns, devices=[defended], rounds=1)
    rates = {name: results.row(label, name).own for name in ("with", "without")}
    return {"ratio": results.row(label, "ratio"), "rates": Row(label, rates)}


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    udp, seconds = bench.headline_case(), bench.seconds(0.25)
    tcp, entries = replace(udp, protocol="tcp"), bench.sessions(FEED_ENTRIES)
    few = replace(tcp, sessions=tcp.sessions // CONNECTIONS_SHRINK)
    pairs = 2 if bench.quick else PAIRS_PER_ROUND * bench.rounds

    def packets(run: Run) -> Figure:
        run.packet_rate(WARM_UP_SECONDS)
        return run.packet_rate(seconds)

    loads = {
        "UDP packets": Load(udp, packets, Target("≥", 0.93)),
        "TCP packets": Load(tcp, packets, Target("≥", 0.93)),
        "TCP connections": Load(few, connections, Target("≥", 0.8)),
    }
    with tempfile.TemporaryDirectory(prefix="turnpike-bench.") as folder:
        feed = Path(folder, "feed.txt")
        write_feed(feed, entries, udp, [LISTED])
        rows = [measure(bench, label, load, feed, pairs) for label, load in loads.items()]
    return Section(
        f"Every screen is on in both zones, above the load, and a feed of {entries:,} entries is "
        "denied as source and as destination by the two leading policies. Commits switch all "
        f"that off and on, for {pairs} pairs of turns. A turn is {seconds:g} s of 64-byte frames "
        f"among {udp.sessions:,} sessions, or {few.sessions:,} connections into an empty table. "
        "Figures are medians, with the quartiles in brackets. Nothing may be dropped. Where the "
        "generator limited a rate, the ratio hides some of the cost.",
        [
            Table("With screens and a feed, to without", "Load", [row["ratio"] for row in rows]),
            Table("The rates", "Load", [row["rates"] for row in rows]),
        ],
    )


TOPIC = Topic("what every screen and that feed cost in packets and connections", run)
