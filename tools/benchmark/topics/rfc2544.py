from ..bench import Bench, Readings, Topic, tick
from ..results import Figure, Section, Table
from ..trials import Run
from ..workload import IMIX, Frames

SIZES = (64, 128, 256, 512, 1024, 1280, 1518)
QUICK_SIZES = (64, 1518)
LOADS = (1, 50)

OPEN_LOOP = "The trials ran in an **open loop**: frames left on schedule, whatever the device did."
WAITING = (
    "The generator **waited for ring room**, because on a shared machine an open loop measures "
    "only the host's pauses. A trial passed if the device kept up with its rate and itself dropped "
    "no more than the limit."
)


def run(bench: Bench) -> Section:
    case, seconds = bench.headline_case(), bench.seconds(0.25)
    all_frames = [*map(Frames.of, QUICK_SIZES if bench.quick else SIZES), IMIX]

    def measure(run: Run) -> Readings:
        run.open()
        readings = {}
        for frames in all_frames:
            best = run.throughput(frames, seconds)
            readings[f"throughput {frames.name}"] = Figure(
                best.rate / 1e6, "Mpps", best.generator_limited
            )
            for load in LOADS:
                counts = run.offer(frames, seconds, best.rate * load / 100, timed=True)
                for name, value in (
                    ("median", counts.median_latency),
                    ("tail", counts.tail_latency),
                ):
                    readings[f"{name} {load} {frames.name}"] = Figure.duration(value, "µs")
            tick()
        return readings

    label = f"{case.sessions:,} sessions"
    results = bench.compare({label: case}, measure)

    def table(title: str, reading: str, plot: bool) -> Table:
        rows = [results.row(label, f"{reading} {one.name}", one.name) for one in all_frames]
        return Table(title, "Frame size in bytes", rows, "lines" if plot else None)

    tables = [table("Throughput at 0.001% loss", "throughput", plot=True)]
    for load in LOADS:
        tables.append(table(f"Median latency at {load}% load", f"median {load}", plot=True))
        tables.append(table(f"99th percentile at {load}% load", f"tail {load}", plot=False))
    return Section(
        f"{case.sessions:,} UDP sessions with NAT and {case.policies:,} policies. Rates are for "
        f"both directions together, found to 1% by binary search with trials of {seconds:g} s. "
        f"{OPEN_LOOP if bench.testbed.open_loop else WAITING} Load is a share of each device's own "
        "throughput. Latency includes the generator's sending and receiving.",
        tables,
    )


TOPIC = Topic("throughput and latency for frames of 64 to 1518 bytes and IMIX", run)
