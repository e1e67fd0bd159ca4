"""Runs the generator in generator/, and hands back what it counts. It judges nothing."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any

from . import workload
from .errors import BenchError
from .hosts import last_lines, stop
from .testbed import GENERATOR, Testbed, dpdk_options, port_name
from .workload import SIDES, Case


@dataclass(frozen=True)
class Counts:
    """The outcome of one job. Times are in seconds."""

    sent: int
    received: int
    finished: int  # Sessions.
    checked: int
    flaws: dict[str, int]  # Among the checked frames, by what was wrong.
    events: dict[str, int]  # Of a siege, as generator/crew.h lists them.
    watched_until: float  # When the watched sessions were barred, by time.monotonic(); or 0.
    backlogged: int  # Frames received while the device had half the window still to forward.
    missed: int  # Frames for which the generator's own ports had no room.
    seconds: float
    longest_pause: float
    median_latency: float
    tail_latency: float  # The 99th percentile.

    @property
    def lost(self) -> int:
        return self.sent - self.received

    @property
    def rate(self) -> float:
        return self.sent / self.seconds

    @property
    def device_was_waiting(self) -> bool:
        """In a closed loop at full speed, a queue forms in front of the slower of the two."""
        return self.backlogged < self.received / 2


class Generator:
    def __init__(self, process: "subprocess.Popen[str]", log: Path) -> None:
        self._process = process
        self._log = log
        self.megabits: int = self._read()["megabits"]

    def run(self, job: str, **settings: Any) -> Counts:
        self.begin(job, **settings)
        return self.wait()

    def begin(self, job: str, **settings: Any) -> None:
        self._write(json.dumps({"job": job, **settings}))

    def end(self) -> Counts:
        """Ends the job that was begun."""
        self._write("")
        return self.wait()

    def wait(self) -> Counts:
        """Lets the job that was begun run its course."""
        return Counts(**self._read())

    def _write(self, line: str) -> None:
        # If the generator has gone, reading says why.
        with contextlib.suppress(BrokenPipeError):
            print(line, file=self._process.stdin, flush=True)

    def _read(self) -> Any:
        for line in self._process.stdout or ():
            if line.startswith("{"):  # Drivers print things too.
                return json.loads(line)
        raise BenchError(f"the generator failed:{last_lines(self._log)}")


def _block(network: IPv4Network) -> list[int]:
    return [int(network[0]), network.num_addresses]


def _description(case: Case, routed: bool, bridged: bool, ring: int) -> dict[str, Any]:
    return {
        "sessions": case.sessions,
        "watched": case.watched,
        "ring": ring,
        "tcp": case.protocol == "tcp",
        "routed": routed,
        "clients": _block(workload.CLIENTS),
        "tunnelled": case.tunnels > 0,
        "servers": (
            [int(workload.BRANCH_SERVERS[0]), case.tunnels]
            if case.tunnels
            else _block(workload.SERVERS)
        ),
        "pool": _block(workload.POOL) if case.nat else [0, 0],
        "port": workload.SERVICE_PORT,
        "own-macs": [side.generator_mac for side in SIDES],
        "device-macs": [
            other.generator_mac if bridged else side.device_mac
            for side, other in zip(SIDES, reversed(SIDES), strict=True)
        ],
        **({"ipv6-prefix": str(workload.IPV6_PREFIX)} if case.ipv6 else {}),
    }


@contextlib.contextmanager
def generator(
    testbed: Testbed, case: Case, routed: bool, bridged: bool = False
) -> Iterator[Generator]:
    host, ports, cpus = testbed.generator_host, testbed.generator_ports, testbed.generator_cpus
    program = testbed.build / GENERATOR
    if not program.exists():
        raise BenchError(f"{program} is not built; tools/bench builds it")
    megabytes = max(96, 12 * testbed.ring // 1024)  # For the buffers that fill four rings.
    command = [
        *host.prefix,
        str(program),
        *dpdk_options(host, ports, cpus, 32 + megabytes * len(cpus)),
        "--",
        *(port_name(port) for port in ports),
        json.dumps(_description(case, routed, bridged, testbed.ring)),
    ]
    pipe = subprocess.PIPE
    with (
        tempfile.NamedTemporaryFile(prefix="turnpike-bench.") as log,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, text=True, start_new_session=True
        ) as process,
    ):
        try:
            yield Generator(process, Path(log.name))
        finally:
            stop(process)
