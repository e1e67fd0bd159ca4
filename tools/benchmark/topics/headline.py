from dataclasses import replace

from ..bench import Bench, Readings, Topic
from ..results import Section, Table
from ..trials import Run


def run(bench: Bench) -> Section:
    udp, seconds = bench.headline_case(), bench.seconds(1)
    tcp, few = replace(udp, protocol="tcp"), replace(udp, sessions=bench.sessions(10_000))

    def packets(run: Run) -> Readings:
        run.open()
        readings = {"rate": run.packet_rate(seconds)}
        if run.case.protocol == "udp":
            readings["latency"] = run.lone_latency(seconds / 5)
        return readings

    cases = {f"{one.protocol.upper()}, {one.sessions:,} sessions": one for one in (udp, tcp, few)}
    streams = bench.compare(cases, packets)
    connections = bench.compare({"TCP connections": tcp}, lambda run: {"rate": run.connections()})
    latency = streams.row(next(iter(cases)), "latency", "Median latency")
    rows = [*streams.rows("rate"), *connections.rows("rate"), latency]
    return Section(
        f"Frames of 64 bytes for {seconds:g} s, as fast as the device takes them without loss. "
        f"Connections are {tcp.sessions:,} of six packets each, from SYN to the last ACK. Latency "
        f"is that of a lone UDP frame among {udp.sessions:,} sessions, and includes the "
        "generator's part. testpmd only swaps MAC addresses, so it is the limit of the link.",
        [Table(f"With NAT and {udp.policies:,} policies, beside testpmd", "Load", rows, "ratios")],
    )


TOPIC = Topic("UDP, TCP, connections and latency with NAT and 2,502 policies", run)
