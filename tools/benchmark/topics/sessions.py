from ..bench import Bench, Topic, packet_rate
from ..results import Section, Table
from ..workload import Case


def run(bench: Bench) -> Section:
    seconds = bench.seconds(1)
    counts = map(bench.sessions, (10_000, 100_000, 900_000, 9_000_000))
    cases = {f"{count:,}": Case(sessions=count) for count in counts}
    rows = bench.compare(cases, packet_rate(seconds)).rows("rate")
    return Section(
        f"UDP frames of 64 bytes with NAT and {Case.policies:,} policies, for {seconds:g} s, as "
        "fast as the device takes them. The sessions are visited in a shuffled order.",
        [Table("Packet rate as the table grows", "Sessions", rows, "lines")],
    )


TOPIC = Topic("packet rate with 10,000 to 9,000,000 sessions", run)
