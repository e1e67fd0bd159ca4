"""A datagram every millisecond in each direction of one UDP session.

Each has its number. It is timed when it is sent, and by the receiver's kernel when it arrives, so
it does not matter when we come to read it.
"""

import bisect
import contextlib
import math
import os
import socket
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from ..errors import DeviceFaultError
from .lab import SERVER, Ends, Node
from .worker import socket_on, working

PERIOD = 0.001
PORT = 7
SO_TIMESTAMPNS = 35
NUMBER, TIMESPEC = struct.Struct("!Q"), struct.Struct("@ll")


@dataclass(frozen=True)
class Outage:
    gap: float  # Seconds. Infinite if traffic has not come back.
    lost: int


def outage(sent: Sequence[float], arrived: Sequence[float], since: float, until: float) -> Outage:
    """Among the probes sent in that time. One that never arrived did so at infinity.

    The gap is the longest wait from sending a probe until it, or any later one, arrived.
    """
    first, end = bisect.bisect_left(sent, since), bisect.bisect_right(sent, until)
    next_arrival, gap = min(arrived[end:], default=math.inf), 0.0
    for number in reversed(range(first, end)):
        next_arrival = min(next_arrival, arrived[number])
        gap = max(gap, next_arrival - sent[number])
    return Outage(gap, arrived[first:end].count(math.inf))


@dataclass
class Direction:
    sender: socket.socket
    receiver: socket.socket
    sent: list[float] = field(default_factory=list)
    arrived: list[float] = field(default_factory=list)

    def send(self) -> None:
        self.arrived.append(math.inf)
        self.sent.append(time.time())
        with contextlib.suppress(OSError):  # Then it is lost.
            self.sender.send(NUMBER.pack(len(self.sent) - 1))

    def receive(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                data, [(_, _, stamp)], _, _ = self.receiver.recvmsg(NUMBER.size, 64)
                (number,), (seconds, nanoseconds) = NUMBER.unpack(data), TIMESPEC.unpack(stamp)
                self.arrived[number] = min(self.arrived[number], seconds + nanoseconds / 1e9)


def _probe(directions: list[Direction], questions: Connection) -> None:
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    due = time.monotonic()
    while True:
        for direction in directions:
            direction.send()
            direction.receive()
        if questions.poll():
            since, until = questions.recv()
            questions.send([outage(one.sent, one.arrived, since, until) for one in directions])
        now = time.monotonic()
        due = max(due + PERIOD, now + PERIOD / 2)
        time.sleep(due - now)


@contextlib.contextmanager
def probing(lab: Ends) -> Iterator[Callable[[float, float], Outage]]:
    """Yields what gives the worse direction's outage between two readings of time.time()."""
    with probing_each_way(lab.client, lab.server) as look:

        def worse(since: float, until: float) -> Outage:
            both = look(since, until)
            return Outage(max(one.gap for one in both), max(one.lost for one in both))

        yield worse


@contextlib.contextmanager
def probing_each_way(
    near: Node, far: Node, way_back: Callable[[socket.socket, socket.socket], Direction] = Direction
) -> Iterator[Callable[[float, float], list[Outage]]]:
    """The same for the way to the server, which is `far`, and for the way back."""
    with (
        socket_on(near, socket.SOCK_DGRAM) as client,
        socket_on(far, socket.SOCK_DGRAM) as server,
    ):
        server.bind((SERVER, PORT))
        server.settimeout(10)
        client.connect((SERVER, PORT))
        client.send(b"")
        try:
            server.connect(server.recvfrom(1)[1])
        except TimeoutError:
            raise DeviceFaultError("no probe crosses the firewall") from None
        for end in (client, server):
            end.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
            end.setblocking(False)
        directions = [Direction(client, server), way_back(server, client)]
        with working(lambda questions: _probe(directions, questions)) as ask:
            yield ask
