from ..bench import Bench, Readings, Topic
from ..results import Figure, Section, Table
from ..trials import Run


def run(bench: Bench) -> Section:
    case, seconds = bench.headline_case(), bench.seconds(60)

    def measure(run: Run) -> Readings:
        run.open()
        counts = run.stream(case.smallest_frames, seconds)
        return {"pause": Figure.duration(counts.longest_pause, "ms")}

    rows = bench.compare({f"{seconds:g} s at full load": case}, measure, rounds=1).rows("pause")
    return Section(
        f"The longest time for which frames were on their way and none came back, with "
        f"{case.sessions:,} UDP sessions. The generator's own pauses do not count. testpmd's pause "
        "is the machine's doing. There is one round, since the best of several would hide a pause.",
        [Table("Longest pause in forwarding", "Load", rows)],
    )


TOPIC = Topic("the longest pause in a minute at full load", run)
