import contextlib
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..bench import Bench, Topic, tick
from ..devices import TURNPIKE, run_turnpike
from ..errors import DeviceFaultError, UnavailableError
from ..failover.lab import Node, wait_until
from ..results import Figure, Row, Section, Table, Target
from ..routing import wiring
from ..testbed import Testbed, require_memif

LINK = 100  # Megabits a second, as are all rates here.
SUBNETS = {"lan": "198.18.0.", "wan": "203.0.113."}
SERVER = f"{SUBNETS['wan']}2"
HOSTS = (2, 3, 4)
FIRST_PORT = 5201
STREAMS = 2
SECONDS, WARMING = 8, 2
PING_INTERVAL = 0.01
IP_BYTES_PER_PAYLOAD_BYTE = 1500 / 1448  # IPv4 and TCP with timestamps take 52.
TOLERANCE = Target("≤", 5)


@dataclass(frozen=True)
class Share:
    """A policy, with iperf3 running under it from each of some hosts."""

    label: str
    terms: dict[str, Any]
    due: float  # For each host.
    hosts: tuple[int, ...] = HOSTS[:1]
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Contest:
    title: str
    shares: list[Share]
    is_download: bool = False


SHARED_LINK = [
    Share("Guaranteed 40M, last priority", {"guaranteed": "40M", "priority": 7}, 40),
    Share("Guaranteed 10M, last priority", {"guaranteed": "10M", "priority": 7}, 10),
    Share("Maximum 20M, priority 1", {"maximum": "20M", "priority": 1}, 20),
    Share("Neither, priority 4", {"priority": 4}, 30),
]
CONTESTS = [
    Contest("Uploads", SHARED_LINK),
    Contest("Downloads", SHARED_LINK, is_download=True),
    Contest(
        "An unused guarantee, and a cap for each source",
        [
            Share("Guaranteed 60M, sends 10M", {"guaranteed": "60M"}, 10, options=("-b4.827M",)),
            Share("10M for each source", {"per-source": "10M", "priority": 2}, 10, HOSTS),
            Share("Guaranteed 20M, borrows", {"guaranteed": "20M"}, 60),
        ],
    ),
]


def runs_of(contest: Contest) -> list[tuple[int, Share, int]]:
    """The port, share and host of each iperf3."""
    pairs = [(share, host) for share in contest.shares for host in share.hosts]
    return [(FIRST_PORT + number, *pair) for number, pair in enumerate(pairs)]


def configuration(testbed: Testbed, contest: Contest) -> dict[str, Any]:
    cpus = testbed.device_cpus[:1]
    direction = "to-client" if contest.is_download else "to-server"
    first = {"priority": 0}
    policies = [
        {"service": ["ping"], "bandwidth": {"to-server": first, "to-client": first}},
        *(
            {
                "service": [f"tcp/{port}" for port, own, _ in runs_of(contest) if own is share],
                "bandwidth": {direction: share.terms},
            }
            for share in contest.shares
        ),
    ]
    return {
        "version": 1,
        "dataplane": {"max-sessions": 4096, "express-cpus": cpus, "slow-cpus": cpus},
        "ports": {
            port: {"device": f"net_tap{i},iface={port}-tap", "mac": f"02:54:50:00:0{i}:01"}
            for i, port in enumerate(SUBNETS)
        },
        "zones": {port: {} for port in SUBNETS},
        "interfaces": {
            port: {"port": port, "zone": port, "addresses": [f"{net}1/24"], "bandwidth": f"{LINK}M"}
            for port, net in SUBNETS.items()
        },
        "policies": [
            {"name": f"p{number}", "from": ["lan"], "action": "permit"} | keys
            for number, keys in enumerate(policies)
        ],
    }


@contextlib.contextmanager
def running(testbed: Testbed, contest: Contest) -> Iterator[tuple[Node, Node]]:
    with contextlib.ExitStack() as stack:
        client, server, chassis = (
            stack.enter_context(wiring.node(role)) for role in ("client", "server", "chassis")
        )
        for (port, subnet), node in zip(SUBNETS.items(), (client, server), strict=True):
            wiring.cable(chassis, port, node, "eth0")
            wiring.settle_host(node, "eth0", subnet)
        wiring.give_addresses(client, "eth0", *(f"{SUBNETS['lan']}{n}/24" for n in HOSTS[1:]))
        stack.enter_context(
            run_turnpike(
                replace(testbed, device_host=chassis.host), configuration(testbed, contest)
            )
        )
        wait_until(chassis.forwards, "the bridges")
        yield client, server


@contextlib.contextmanager
def iperf(node: Node, port: int, *options: str) -> Iterator["subprocess.Popen[str]"]:
    command = ["setpriv", "--pdeathsig=KILL", *node.host.prefix, "iperf3", f"--port={port}"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def round_trips(client: Node, seconds: float) -> list[float]:
    count = int(seconds / PING_INTERVAL)
    output = client.host.run(f"ping -n -i {PING_INTERVAL} -c {count} {SERVER}")
    times = [float(ms) / 1000 for ms in re.findall(r"time=([\d.]+)", output)]
    if len(times) < count:
        raise DeviceFaultError(f"{count - len(times)} of {count} pings were lost")
    return times


def received(receiver: Node, port: int) -> tuple[int, float]:
    """The payload that its kernel has taken in on this port's connections, and when."""
    listing = receiver.host.run(f"ss -tniOH '( sport = :{port} or dport = :{port} )'")
    return sum(map(int, re.findall(r"bytes_received:(\d+)", listing))), time.monotonic()


@dataclass(frozen=True)
class Outcome:
    rates: list[float]
    idle: list[float]
    loaded: list[float]


def compete(client: Node, server: Node, contest: Contest, seconds: float) -> Outcome:
    runs = runs_of(contest)
    receiver = client if contest.is_download else server
    idle = round_trips(client, min(seconds, 1))
    load = [f"--client={SERVER}", f"--parallel={STREAMS}", "--time=600", "--congestion=cubic"]
    with contextlib.ExitStack() as stack:
        for port, _, _ in runs:
            stack.enter_context(iperf(server, port, "--server", "--one-off", "--interval=0"))
        wait_until(lambda: server.host.run("ss -tlnH").count("\n") == len(runs), "iperf3")
        for port, share, host in runs:
            own = [f"--bind={SUBNETS['lan']}{host}", *share.options, *["-R"] * contest.is_download]
            stack.enter_context(iperf(client, port, "--interval=0", *load, *own))
        time.sleep(min(seconds, WARMING))
        before = [received(receiver, port) for port, _, _ in runs]
        loaded = round_trips(client, seconds)
        after = [received(receiver, port) for port, _, _ in runs]
    rates = [
        (last - first) * 8 * IP_BYTES_PER_PAYLOAD_BYTE / (end - start) / 1e6
        for (first, start), (last, end) in zip(before, after, strict=True)
    ]
    return Outcome(rates, idle, loaded)


def rows(contest: Contest, outcome: Outcome) -> Iterator[Row]:
    def row(label: str, figure: Figure) -> Row:
        return Row(label, {TURNPIKE.name: figure})

    for (_, share, host), rate in zip(runs_of(contest), outcome.rates, strict=True):
        label = share.label + (f", host {host}" if len(share.hosts) > 1 else "")
        yield row(label, Figure(rate, "Mbit/s"))
        error = abs(rate / share.due - 1) * 100
        yield row(f"{label}: off {share.due}M by", Figure(error, "%", target=TOLERANCE))
    usual = statistics.median(outcome.idle)
    for name, late in (
        ("median", statistics.median(outcome.loaded)),
        ("99th percentile", statistics.quantiles(outcome.loaded, n=100, method="inclusive")[-1]),
    ):
        gain = Figure.duration(max(late - usual, 0), "ms", Target("≤", 2))
        yield row(f"A ping of priority 0 gains, {name}", gain)


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    if not shutil.which("iperf3"):
        raise UnavailableError("it needs the package iperf3")
    section = Section(
        f"Two Linux hosts are joined through taps whose interfaces have a bandwidth of {LINK}M. "
        f"Under each policy, iperf3 runs {STREAMS} CUBIC streams. A rate is what the receiving "
        "kernel took in, with the IP and TCP headers added, since those count against a "
        "bandwidth. Meanwhile a ping crosses every 10 ms, and is compared with the median on the "
        "idle link."
    )
    for contest in CONTESTS:
        try:
            with running(bench.testbed, contest) as (client, server):
                outcome = compete(client, server, contest, bench.seconds(SECONDS))
            section.tables.append(Table(contest.title, "Policy", list(rows(contest, outcome))))
        except DeviceFaultError as fault:
            section.faults.append(f"{TURNPIKE.name}, {contest.title}: {fault}")
        tick()
    return section


TOPIC = Topic("guarantees, maxima and priorities on a shaped link", run)
