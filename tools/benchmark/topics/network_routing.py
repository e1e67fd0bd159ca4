import contextlib
import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

from ..bench import Bench, Readings, Topic, tick
from ..devices import Turnpike
from ..errors import DeviceFaultError
from ..failover import crowd, probe
from ..failover.lab import wait_until
from ..failover.probe import Outage
from ..hosts import HERE
from ..results import Figure, Row, Section, Table, Target
from ..routing import flood, single, table, wiring
from ..testbed import Testbed, require_memif
from ..trials import Run
from ..workload import SIDES, Case
from .ha_failover import row

CONNECTIONS = 200
CUTS, QUICK_CUTS = 10, 1
ROUTES = 1_000_000
CALM = 1.5  # For BFD to reach its pace, and OSPF to forget the last change.
AFTERMATH = 0.5


def cut(lab: single.Lab, look: Callable[[float, float], Outage]) -> float:
    lab.settle()
    time.sleep(CALM)
    since = time.time()
    with lab.cut("core1"):
        until = time.time() + AFTERMATH
        time.sleep(1.5 * AFTERMATH)
        wait_until(lambda: look(since, until).gap < math.inf, "traffic to come back")
        lab.await_path("core2")
    tick()
    return look(since, until).gap


def gap_rows(name: str, gaps: list[float]) -> Iterator[Row]:
    median = Figure.duration(statistics.median(gaps), "ms", Target("≤", 200))
    yield row(f"{name}: median gap", median)
    yield row(f"{name}: worst gap", Figure.duration(max(gaps), "ms"))


def reroute(bench: Bench, section: Section, protocol: str) -> None:
    name, cuts = single.PROTOCOLS[protocol], QUICK_CUTS if bench.quick else CUTS
    connections = bench.sessions(CONNECTIONS)
    with single.running(bench.testbed, protocol, wiring.EXAMPLES_BFD_MS) as lab:
        began = time.monotonic()
        lab.await_path("core1")
        rows = [row("Converged after", Figure.duration(time.monotonic() - began, "s"))]
        lab.settle()
        with probe.probing(lab) as look, crowd.talking(lab, connections) as count_broken:
            rows += gap_rows("Quiet", [cut(lab, look) for _ in range(cuts)])
            with flood.flooding(lab) as rate:
                rows += gap_rows("In a flood", [cut(lab, look) for _ in range(cuts)])
                rows.append(row("The flood", Figure(rate() / 1e6, "Mpps")))
            broken = count_broken()
    rows.append(row("Connections broken", Figure(broken, "", target=Target("≤", 0))))
    title = f"{name} with BFD: {2 * cuts} cuts with {connections:,} busy TCP connections"
    section.tables.append(Table(title, "Measure", rows))
    if broken:
        raise DeviceFaultError(f"with {name}, {broken:,} of {connections:,} connections broke")


class Tapped(Turnpike):
    def __init__(self, namespace: str) -> None:
        self.namespace = namespace

    def configuration(self, testbed: Testbed, case: Case) -> dict[str, Any]:
        configuration = super().configuration(testbed, case)
        configuration["interfaces"]["outside"]["tap"] = True
        return configuration | {"host": {"namespaces": self.namespace}}


def learned(run: Run) -> int:
    return int(run.turnpike.ask("show", "routes", "--limit", "1")["routers"][0]["learned"])


def load_table(bench: Bench, section: Section) -> None:
    case, count = bench.headline_case(), bench.sessions(ROUTES)
    routes = table.batches(count, case.generator_address(SIDES[1]))

    def measure(run: Run) -> Readings:
        # The generator would count the host's multicast reports as frames that came back.
        HERE.run(f"ip netns exec {namespace} sysctl --quiet net.ipv6.conf.all.disable_ipv6=1")
        time.sleep(AFTERMATH)
        run.drain()
        run.open()
        with run.under_load(may_lose=True) as load:
            began = time.monotonic()
            table.write(namespace, routes)
            written = time.monotonic()
            wait_until(lambda: learned(run) == count, "the routes")
            ended = time.monotonic()
        return {
            "All routes in use after": Figure.duration(ended - began, "s", Target("≤", 30)),
            "Of that, until the kernel had them": Figure.duration(written - began, "s"),
            "Frames lost meanwhile": Figure(load[0].lost, "", target=Target("≤", 0)),
            "Forwarding meanwhile": Figure(load[0].rate / 1e6, "Mpps", load[0].device_was_waiting),
            "Longest pause in forwarding": Figure.duration(load[0].longest_pause, "ms"),
        }

    with wiring.router_namespace("t") as namespace:
        results = bench.compare({f"{count:,} routes": case}, measure, [Tapped(namespace)], rounds=1)
    title = f"{count:,} IPv4 routes, with {case.sessions:,} sessions at full load"
    section.tables += results.listing(title, "Measure")


@contextlib.contextmanager
def noting_faults(section: Section) -> Iterator[None]:
    try:
        yield
    except DeviceFaultError as fault:
        section.faults.append(f"{Turnpike.name}: {fault}")


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    section = Section(
        "`conf/routed.json` on taps, with FRR and the examples of `conf/frr/`, and a second FRR at "
        f"the end of two paths. BFD sends every {wiring.EXAMPLES_BFD_MS} ms. The primary path "
        "is cut with no loss of carrier. A probe crosses one UDP session each way every "
        "millisecond, and a gap is the longest wait until it, or a later one, arrives. "
        "The flood is 64-byte frames both ways on the same path, as fast as they come through: a "
        "queue stands at each port, but does not overflow. The table is /24 routes that "
        "are written into the router's namespace as zebra would, a netlink message each, while the "
        "generator loads the firewall over memif. No BGP speaker takes part in that."
    )
    for protocol in single.PROTOCOLS:
        with noting_faults(section):
            reroute(bench, section, protocol)
    load_table(bench, section)
    return section


TOPIC = Topic("how fast OSPF and BGP move traffic, and a full table loads", run)
