"""iperf3 in both directions, for as long as it is wanted."""

import contextlib
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator

from ..errors import DeviceFaultError, UnavailableError
from ..failover.lab import Node, wait_until

PORT = 5201
EACH_WAY = 2
STREAMS = 2 * EACH_WAY
MEGABITS = 10  # A second, in each stream. A peer that does ESP in user space must keep up.
LONGEST = 3600
PROGRESS = 100_000  # Bytes. Far more than its control connection ever carries.


@contextlib.contextmanager
def _running(node: Node, port: int, *options: str) -> Iterator[None]:
    command = ["setpriv", "--pdeathsig=KILL", *node.host.prefix, "iperf3", f"--port={port}"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen([*command, *options], stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.kill()


def _carried(client: Node, port: int) -> dict[str, int]:
    """The bytes that have reached either end, by the client's endpoint."""
    listing = client.host.run(f"ss -tniOH state established dport = :{port}")
    return {
        line.split()[2]: sum(map(int, re.findall(r"bytes_(?:acked|received):(\d+)", line)))
        for line in listing.splitlines()
    }


@contextlib.contextmanager
def streaming(
    client: Node, server: Node, address: str, port: int = PORT
) -> Iterator[Callable[[], int]]:
    """Yields what waits for every stream to get on, and counts those that do not."""
    if not shutil.which("iperf3"):
        raise UnavailableError("it needs the package iperf3")

    def count_broken() -> int:
        before = _carried(client, port)

        def moving() -> int:
            now = _carried(client, port)
            return sum(count > before.get(end, 0) + PROGRESS for end, count in now.items())

        with contextlib.suppress(DeviceFaultError):
            wait_until(lambda: moving() == STREAMS, "the streams")
        return STREAMS - moving()

    load = ("--bidir", f"--parallel={EACH_WAY}", f"--bitrate={MEGABITS}M", f"--time={LONGEST}")
    with _running(server, port, "--server", "--one-off"):
        wait_until(lambda: server.host.run(f"ss -tlnH sport = :{port}"), "iperf3 to listen")
        with _running(client, port, f"--client={address}", *load):
            if count_broken():
                raise DeviceFaultError("iperf3 does not get through")
            yield count_broken
