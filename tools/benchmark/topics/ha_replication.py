import contextlib
import statistics
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from .. import trials
from ..bench import Bench, Topic, tick
from ..devices import TURNPIKE, Turnpike, TurnpikeInstance
from ..errors import DeviceFaultError
from ..failover import lab
from ..results import Figure, Section, Table, Target
from ..testbed import Testbed, require_memif
from ..workload import SIDES, Case
from .ha_failover import row

LOAD_REPORT_SECONDS = 0.3  # By when a core's busy time is up to date.
ANNOUNCING_SECONDS = 3.2  # A new master's announcements would count as damaged frames.
PACKET_THREAD = "rte-worker"
# A standby that slowed the generator would shrink the master's bursts, and each packet costs more
# in a small one. Where the kernel groups by session, it is the group's niceness that counts.
MEEK = ("sh", "-c", 'echo 12 >/proc/self/autogroup; exec nice -n 12 chrt --batch 0 "$@"', "-")


class Paired(Turnpike):
    """Member a faces the generator. Member b has null ports, on the generator's CPU."""

    def configuration(self, testbed: Testbed, case: Case) -> dict[str, Any]:
        # The standby shares its CPU, so it can be late. Memif has no link without the generator.
        cluster = lab.cluster_section()
        cluster.update({"dead-ms": 500, "watch": {"ports": False}})
        cpus = list(testbed.generator_cpus)
        cluster["members"]["b"] |= {
            "dataplane": {"express-cpus": cpus, "slow-cpus": cpus, "idle": "back-off"},
            "ports": {
                side.name: {"device": f"net_null{i},no-rx=1"} for i, side in enumerate(SIDES)
            },
        }
        return super().configuration(testbed, case) | {"cluster": cluster}


PAIRED = Paired()


@contextlib.contextmanager
def active(bench: Bench, device: Turnpike, case: Case) -> Iterator[tuple[trials.Run, lab.Node]]:
    """Also yields the node for a standby."""
    with lab.nodes() as nodes:
        host = nodes["a"].host
        testbed = replace(bench.testbed, device_host=host, generator_host=host)
        with trials.start(testbed, device, case) as run:
            if device is PAIRED:
                time.sleep(ANNOUNCING_SECONDS)
                run.drain()
            yield run, nodes["b"]
    tick()


def standby_of(
    run: trials.Run, node: lab.Node, wrapper: tuple[str, ...] = ()
) -> contextlib.AbstractContextManager[lab.Member]:
    """Left alone, its other threads would choose the CPU of the master's packet core."""
    pinned = ("taskset", "--cpu-list", ",".join(map(str, run.testbed.generator_cpus)))
    configuration = PAIRED.configuration(run.testbed, run.case)
    return lab.member(run.testbed, node, configuration, (*pinned, *wrapper))


def await_step(standby: lab.Member) -> None:
    lab.wait_until(lambda: standby.is_ready_as("standby"), "the standby to be in step")


def joining_seconds(bench: Bench, case: Case) -> tuple[float, float]:
    """From when the standby is ready, and from when it is started."""
    with active(bench, PAIRED, case) as (run, node):
        run.open()
        started = time.monotonic()
        with standby_of(run, node) as standby:
            ready = time.monotonic()
            await_step(standby)
            done = time.monotonic()
            verdict = standby.turnpike.ask("cluster", "verify")
    if verdict["compared"] < case.sessions:
        raise DeviceFaultError(f"only {verdict['compared']:,} sessions reached the standby")
    return done - ready, done - started


class CpuTime(NamedTuple):
    packet_cores: float
    other_threads: float


def cpu_seconds(firewall: TurnpikeInstance) -> CpuTime:
    """A packet core polls all the time, so only its turns that found work count."""
    time.sleep(LOAD_REPORT_SECONDS)
    cores = firewall.ask("show", "cores")["cores"]
    tasks = Path(f"/proc/{firewall.ask('status')['dataplane']['pid']}/task").iterdir()
    others = [task for task in tasks if not (task / "comm").read_text().startswith(PACKET_THREAD)]
    nanoseconds = sum(int((task / "schedstat").read_text().split()[0]) for task in others)
    return CpuTime(sum(float(core["busy-seconds"]) for core in cores), nanoseconds / 1e9)


def connection_cost(bench: Bench, case: Case, device: Turnpike) -> CpuTime:
    with active(bench, device, case) as (run, node), contextlib.ExitStack() as stack:
        standby = stack.enter_context(standby_of(run, node, MEEK)) if device is PAIRED else None
        if standby:
            await_step(standby)
        before = cpu_seconds(run.turnpike)
        run.connections()
        if standby:
            await_step(standby)
        after = cpu_seconds(run.turnpike)
    return CpuTime(*((a - b) / case.sessions for a, b in zip(after, before, strict=True)))


def measure(bench: Bench, case: Case) -> Table:
    joins = [joining_seconds(bench, case) for _ in range(bench.rounds)]
    from_ready, from_start = (statistics.median(join[i] for join in joins) for i in (0, 1))
    tcp = replace(case, protocol="tcp")
    costs = [
        [connection_cost(bench, tcp, device) for device in (TURNPIKE, PAIRED)]
        for _ in range(bench.rounds)
    ]
    alone, paired = (statistics.median(sum(cost[i]) for cost in costs) for i in (0, 1))
    threads = statistics.median(cost.other_threads / cost.packet_cores for _, cost in costs)
    added = Figure(100 * max(paired / alone - 1, 0), "%", target=Target("≤", 33.3))
    rows = [
        row("Joining, from when it is ready", Figure.duration(from_ready, "s", Target("≤", 5))),
        row("Joining, from its start", Figure.duration(from_start, "s")),
        row("CPU time for a connection, alone", Figure.duration(alone, "µs")),
        row("CPU time for a connection, with a standby", Figure.duration(paired, "µs")),
        row("Added by replication", added),
        row("The master's other threads, against its packet cores", Figure(100 * threads, "%")),
    ]
    return Table(f"Replicating {case.sessions:,} sessions", "Measure", rows)


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    case = bench.headline_case()
    section = Section(
        f"A standby joins a master that has {case.sessions:,} UDP sessions under NAT, and "
        "`cluster verify` must then find them all. For the cost, as many TCP connections of six "
        "packets cross a firewall that is in no cluster, and then a master with a standby. CPU "
        "time is the packet cores' busy time and that of every other thread of `turnpike-dp`, as "
        "the median of the rounds. The standby shares the generator's CPU, and gives way to it."
    )
    try:
        section.tables.append(measure(bench, case))
    except DeviceFaultError as fault:
        section.faults.append(f"{TURNPIKE.name}: {fault}")
    return section


TOPIC = Topic("how fast a standby gets the table, and what it costs the master", run)
