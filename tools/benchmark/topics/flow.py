from ..bench import Bench, Topic, packet_rate
from ..results import Section, Table
from ..workload import Case, Frames


def run(bench: Bench) -> Section:
    seconds = bench.seconds(1)
    cases = {"UDP": Case(sessions=1), "TCP": Case(sessions=1, protocol="tcp")}
    rows = bench.compare(cases, packet_rate(seconds, Frames.of(1518))).rows("rate")
    return Section(
        f"One session through NAT, with frames of 1518 bytes in both directions for {seconds:g} s, "
        "as fast as the device takes them. 1 Mpps of these frames is 12.1 Gb/s.",
        [Table("One large flow", "Protocol", rows, "bars")],
    )


TOPIC = Topic("one large flow of 1518-byte frames", run)
