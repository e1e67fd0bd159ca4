import time
from dataclasses import replace
from pathlib import Path

from .. import footprint
from ..bench import Bench, Readings, Topic, tick
from ..defence import FEED, FEED_ENTRIES, Defended, write_feed
from ..devices import TurnpikeInstance
from ..errors import DeviceFaultError
from ..results import Figure, Section, Target
from ..testbed import off_the_device, require_memif
from ..trials import Run
from ..workload import SESSIONS_PER_CLIENT

LISTED_SESSIONS = 1000
LEAD_SECONDS = 0.5  # Of load, before the command and after it.
IN_TIME = Target("≤", 2)
IN_ROOM = Target("≤", 100)


def processes(firewall: TurnpikeInstance) -> list[int]:
    """Both daemons, and `turnpike run`, which started them."""
    status = firewall.ask("status")
    daemons = [status[daemon]["pid"] for daemon in ("dataplane", "control")]
    return [*daemons, footprint.parent_of(daemons[0])]


def load_feed(run: Run, entries: int) -> Readings:
    firewall, case = run.turnpike, run.case
    path, pids = Path(firewall.folder, "feed.txt"), processes(firewall)
    write_feed(path, entries, case, case.clients(case.sessions - case.watched))
    tick()
    run.open()
    usual = run.packet_rate(LEAD_SECONDS)
    before = footprint.resident(pids)
    footprint.forget_peaks(pids)
    with off_the_device(run.testbed), run.under_load(may_lose=True) as outcome:
        time.sleep(LEAD_SECONDS)
        start = time.monotonic()
        command_peak = footprint.run_for_peak(firewall.arguments("feed", "load", FEED, str(path)))
        returned = time.monotonic()
        time.sleep(LEAD_SECONDS)
    (load,) = outcome
    if load.watched_until < start:
        raise DeviceFaultError("the listed sessions did not stop, or did so before the feed came")
    steady, peak = footprint.resident(pids), footprint.peaks(pids) + command_peak
    return {
        "Enforced on the wire after": Figure.duration(load.watched_until - start, "s", IN_TIME),
        "`feed load` returned after": Figure.duration(returned - start, "s", IN_TIME),
        "Memory added, afterwards": Figure((steady - before) / 1e6, "MB", target=IN_ROOM),
        "Memory added, at the peak": Figure((peak - before) / 1e6, "MB", target=IN_ROOM),
        "Other sessions' packets lost": Figure(load.lost, "", target=Target("≤", 0)),
        "Load before": usual,
        "Load meanwhile": Figure(load.rate / 1e6, "Mpps", load.device_was_waiting),
        "Longest pause in forwarding": Figure.duration(load.longest_pause, "ms"),
    }


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    case, entries = bench.headline_case(), bench.sessions(FEED_ENTRIES)
    # The listed clients must have no other sessions.
    watched = bench.sessions(LISTED_SESSIONS)
    watched += (case.sessions - watched) % SESSIONS_PER_CLIENT
    results = bench.compare(
        {f"{entries:,} entries": replace(case, watched=watched)},
        lambda run: load_feed(run, entries),
        devices=[Defended(denies_feed=True)],
        rounds=1,
    )
    return Section(
        f"`turnpike feed load` reads {entries:,} scattered entries in no order, while "
        f"{case.sessions:,} UDP sessions load the firewall. Two leading policies deny the feed, "
        f"which lists the clients of the {watched:,} sessions that were opened last. It is "
        "enforced by the end of the first round of their frames of which none comes through. "
        "Memory is resident, in all of Turnpike's processes; the peak is the sum of their peaks "
        "and the command's. On a machine with two CPUs, all but forwarding shares one with the "
        "generator, which slows both.",
        results.listing("Loading a feed at full load", "Reading"),
    )


TOPIC = Topic("time, memory and loss when a feed of 1,000,000 entries is loaded", run)
