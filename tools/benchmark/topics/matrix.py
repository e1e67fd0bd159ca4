import itertools
from dataclasses import replace
from typing import Any

from ..bench import Bench, Topic, packet_rate
from ..results import Plot, Section, Table


def run(bench: Bench) -> Section:
    usual, seconds, few = bench.headline_case(), bench.seconds(0.5), bench.sessions(10_000)
    changes: dict[str, dict[str, Any]] = {
        f"{few:,} sessions": {"sessions": few},
        "2 policies": {"policies": 2},
        "NAT off": {"nat": False},
        "express off": {"express": False},
        "logging on": {"logging": True},
        "IPv6": {"ipv6": True},
    }
    cases = {"headline case": usual}
    for count in range(1, len(changes) + 1 if bench.full else 2):
        for names in itertools.combinations(changes, count):
            changed = {key: value for name in names for key, value in changes[name].items()}
            cases[", ".join(names)] = replace(usual, **changed)

    rows = bench.compare(cases, packet_rate(seconds)).rows("rate")
    plot: Plot | None = None if bench.full else "ratios"
    return Section(
        f"The headline case is {usual.sessions:,} UDP sessions over IPv4, {usual.policies:,} "
        "policies, NAT and the express path on, and no logging. Each row names what differs. "
        f"Frames have 64 bytes, or 78 in IPv6, and go for {seconds:g} s as fast as the device "
        "takes them. Logging costs when a session opens or closes, as `connections` shows.",
        [Table("Packet rate as the configuration changes", "Case", rows, plot)],
    )


TOPIC = Topic("sessions, policies, NAT, express, logging and IPv6, one at a time", run)
