import contextlib
import statistics
import subprocess
import time
from dataclasses import replace

from ..bench import Bench, Readings, Topic, tick
from ..defence import Defended
from ..devices import TurnpikeInstance
from ..errors import DeviceFaultError
from ..results import Figure, Section, Target, median_of
from ..testbed import off_the_device, require_memif, with_longest_rings
from ..traffic import Counts
from ..trials import Run
from ..workload import Siege

OPEN_RATE = 200_000
HONEST_RATE = 2000
THRESHOLD = 1000
SYN_REPEATS = 5  # Linux 6.5 and later send their first five a second apart.
OVERLOAD = 2
MARGIN = 1.02  # The generator cannot make up for a pause at the very end.
CALIBRATIONS = 5
STATUS_PAUSE_SECONDS = 0.1
NONE = Target("≤", 0)

PLAIN = Defended(spare_sessions=1_000_000)
SCREENED = replace(PLAIN, screens={"syn-flood": {"threshold": THRESHOLD, "action": "drop"}})


def opening_rate(run: Run) -> Figure:
    rates = []
    for _ in range(CALIBRATIONS):
        run.turnpike.ask("clear", "sessions", "--all")
        rates.append(run.first_packets())
        tick()
    run.turnpike.ask("clear", "sessions", "--all")
    return median_of(rates)


def time_status(firewall: TurnpikeInstance, seconds: float) -> list[float]:
    times: list[float] = []
    end = time.monotonic() + seconds
    while len(times) < 2 or time.monotonic() < end:
        start = time.monotonic()
        if subprocess.call(firewall.arguments("status"), stdout=subprocess.DEVNULL) != 0:
            raise DeviceFaultError("`status` failed during the flood")
        times.append(time.monotonic() - start)
        time.sleep(STATUS_PAUSE_SECONDS)
    return times


def flood_readings(counts: Counts, opening: Figure) -> Readings:
    events = counts.events
    rate = events["forged-sent"] / counts.seconds / 1e3
    limited = rate < OVERLOAD * opening.value and not events["forged-without-room"]
    return {
        "Sessions that SYNs alone open": opening,
        "Forged SYNs that Turnpike took in": Figure(rate, "k/s", limited),
        "The same, to what it opens": Figure(
            rate / opening.value, "times", limited, target=Target("≥", OVERLOAD)
        ),
        "Forged SYNs that found a ring full": Figure(events["forged-without-room"], ""),
        "Forged SYNs that were answered": Figure(events["forged-answered"], ""),
        "Forged SYNs that reached the server": Figure(events["forged-at-server"], ""),
    }


def good_traffic_readings(counts: Counts) -> Readings:
    events = counts.events
    begun, succeeded = events["honest-begun"], events["honest-succeeded"]
    return {
        "Open sessions' packets that Turnpike took in": Figure(counts.rate / 1e3, "k/s"),
        "Open sessions' packets that it dropped": Figure(counts.lost, "", target=NONE),
        "Open sessions' packets that found a ring full": Figure(
            events["open-without-room"], "", target=NONE
        ),
        "Honest connections that succeeded": Figure(
            100 * succeeded / max(begun, 1), "%", target=Target("≥", 99)
        ),
        "Honest connections that failed": Figure(begun - succeeded, ""),
        "Honest SYNs that were sent again": Figure(
            100 * events["honest-repeats"] / max(begun, 1), "for 100 connections"
        ),
        "Honest connections that met a cookie": Figure(events["honest-held"], ""),
        "Their segments, or the server's, that found a ring full": Figure(
            events["other-without-room"], ""
        ),
        "Their segments that arrived wrong": Figure(events["honest-astray"], ""),
    }


def status_readings(times: list[float]) -> Readings:
    tail = statistics.quantiles(times, n=100, method="inclusive")[-1]
    return {
        "`status`, 99th percentile": Figure.duration(tail, "ms", Target("≤", 50)),
        "`status`, at worst": Figure.duration(max(times), "ms", Target("≤", 50)),
    }


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    case, seconds = replace(bench.headline_case(), protocol="tcp"), bench.seconds(20)
    repeats = min(SYN_REPEATS, int(seconds / 2))

    def measure(run: Run) -> Readings:
        firewall = run.turnpike
        with off_the_device(run.testbed):
            opening = opening_rate(run)
            run.open()
            firewall.commit(SCREENED.configuration(run.testbed, case))
            forged = MARGIN * OVERLOAD * opening.value * 1e3
            rates = Siege(OPEN_RATE, HONEST_RATE, forged, repeats)
            earlier_drops = firewall.drops()
            with run.under_siege(rates, seconds) as outcome:
                status = time_status(firewall, seconds)
        drops = (firewall.drops() - earlier_drops).items()
        return (
            flood_readings(outcome[0], opening)
            | good_traffic_readings(outcome[0])
            | status_readings(status)
            | {f"Counted by Turnpike as `{reason}`": Figure(count, "") for reason, count in drops}
        )

    results = bench.compare(
        {"SYN flood": case},
        measure,
        devices=[PLAIN],
        rounds=1,
        rewire=lambda testbed: contextlib.nullcontext(with_longest_rings(testbed)),
    )
    return Section(
        f"First, with no screen, {case.sessions:,} SYNs that nobody answers enter an empty table "
        f"as fast as they come through; the median of {CALIBRATIONS} turns is what the slow path "
        f"can open. Then `syn-flood` is set to {THRESHOLD:,}, and for {seconds:g} s one server "
        f"gets {OVERLOAD} times that rate from random sources, and {HONEST_RATE:,} honest "
        f"connections a second, which repeat an unanswered SYN up to {repeats} times and nothing "
        f"else. {case.sessions:,} open TCP "
        f"sessions carry {OPEN_RATE:,} packets a second, and `status` runs with pauses of "
        f"{STATUS_PAUSE_SECONDS * 1000:g} ms. Nothing waits for room: a frame that finds its ring "
        "full is lost, as at a card, whether Turnpike was too slow or the host took its CPU.",
        results.listing("Under a SYN flood", "Reading"),
    )


TOPIC = Topic("open sessions, new connections and status under a SYN flood", run)
