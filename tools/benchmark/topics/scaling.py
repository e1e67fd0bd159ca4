import contextlib
import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..bench import Bench, Topic, tick
from ..devices import TURNPIKE, Turnpike
from ..errors import BenchError, UnavailableError
from ..machine import two_cpus
from ..results import Figure, Row, Section, Table, best_of
from ..workload import CLIENTS, SERVERS, SERVICE_PORT, Case

PROGRAM = "tools/benchmark/in_memory/in-memory"


@dataclass(frozen=True)
class Load:
    kind: str
    replies: str
    unit: str
    scale: float


PACKETS = Load("packets", "together", "Mpps", 1e6)
CONNECTIONS = Load("connections", "together", "k/s", 1e3)
LOADS = {
    "UDP packets": PACKETS,
    "TCP connections": CONNECTIONS,
    "UDP packets, replies at either core": replace(PACKETS, replies="spread"),
    "TCP connections, replies at either core": replace(CONNECTIONS, replies="spread"),
}


def measure(
    bench: Bench, load: Load, processes: Sequence[Sequence[int]], device: Turnpike = TURNPIKE
) -> Figure:
    """Starts one process on each group of CPUs, all at once, and times the slowest."""
    each = bench.headline_case().sessions // sum(map(len, processes))
    workload = (load.kind, load.replies, CLIENTS, SERVERS, SERVICE_PORT, each)
    arguments = [*map(str, workload), f"{bench.seconds(1) * 1000:.0f}"]
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        running = []
        for cpus in processes:
            testbed = replace(bench.testbed, device_cpus=cpus)
            path = Path(folder, f"{cpus[0]}.json")
            path.write_text(json.dumps(device.configuration(testbed, Case(each * len(cpus)))))
            command = [str(testbed.build / PROGRAM), str(path), *arguments]
            pipe = subprocess.PIPE
            running.append(stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe)))
        results = [_result_of(output) for output in _run_together(running)]
    tick()
    rate = sum(result["count"] for result in results) / max(result["seconds"] for result in results)
    return Figure(rate / load.scale, load.unit)


def _run_together(processes: Sequence["subprocess.Popen[bytes]"]) -> list[bytes]:
    for process in processes:
        if not process.stdout or process.stdout.readline() != b"ready\n":
            raise BenchError("the pipeline in memory did not start")
    for process in processes:
        assert process.stdin
        process.stdin.close()
    return [process.stdout.read() for process in processes if process.stdout]


def _result_of(output: bytes) -> dict[str, float]:
    if not output:
        raise BenchError("the pipeline in memory did not finish")
    result: dict[str, float] = json.loads(output)
    return result


def run(bench: Bench) -> Section:
    cpus = sorted(set(two_cpus()))
    if len(cpus) < 2:
        raise UnavailableError("it needs two CPUs")
    layouts = {"one table": [cpus], "two processes": [[cpu] for cpu in cpus]}
    rows = []
    for label, load in LOADS.items():
        rounds = [
            {name: measure(bench, load, processes) for name, processes in layouts.items()}
            for _ in range(bench.rounds)
        ]
        rows.append(Row(label, {name: best_of(one[name] for one in rounds) for name in layouts}))
    return Section(
        f"CPUs {cpus[0]} and {cpus[1]} of this machine each play both roles, and make their own "
        "frames in memory; that work counts against both layouts. They share one table of "
        f"{bench.headline_case().sessions:,} sessions, or are two processes with half of them "
        "each. A session's replies arrive at the core that got its first packet, or else at "
        "either core, as a card spreads them under NAT.",
        [Table("Two cores", "Load", rows, "ratios")],
    )


TOPIC = Topic("two cores that share the session table, beside two processes", run)
