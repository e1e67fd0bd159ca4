import tempfile
from pathlib import Path

from ..bench import Bench, Topic
from ..defence import FEED_ENTRIES, THRESHOLDS, Defended, every_screen, write_feed
from ..devices import TURNPIKE
from ..machine import two_cpus
from ..results import Row, Section, Table, best_of
from .scaling import CONNECTIONS, PACKETS, measure


def run(bench: Bench) -> Section:
    case, entries, cpu = bench.headline_case(), bench.sessions(FEED_ENTRIES), two_cpus()[-1]
    rows = []
    with tempfile.TemporaryDirectory(prefix="turnpike-bench.") as folder:
        feed = Path(folder, "feed.txt")
        write_feed(feed, entries, case)
        defended = Defended(every_screen(THRESHOLDS), denies_feed=True, feed_file=feed)
        devices = {"with": defended, "without": TURNPIKE}
        for label, load in {"UDP packets": PACKETS, "TCP connections": CONNECTIONS}.items():
            rounds = [
                {name: measure(bench, load, [[cpu]], device) for name, device in devices.items()}
                for _ in range(bench.rounds)
            ]
            rows.append(
                Row(label, {name: best_of(one[name] for one in rounds) for name in devices})
            )
    return Section(
        f"One core with {case.sessions:,} sessions makes its own frames in memory, with and "
        f"without the screens and the feed of {entries:,} entries that `attack-cost` has. No "
        "driver and no generator hides any of their cost.",
        [Table("Screens and a feed, in memory", "Load", rows, "ratios")],
    )


TOPIC = Topic("what every screen and a large feed cost the pipeline alone, in memory", run)
