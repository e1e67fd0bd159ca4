"""Small datagrams in both directions of one UDP session, as fast as they come through.

A queue always stands before the firewall, but it never overflows: a port that drops frames before
anyone has read them would drop BFD's too.
"""

import contextlib
import select
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection

from ..failover.lab import SERVER, Ends
from ..failover.worker import socket_on, working

PORT = 9
UDP_SEGMENT, SO_RCVBUFFORCE = 103, 33
SIZE, BURST = 18, 64  # The kernel cuts each burst into frames of 64 bytes.
WINDOW = 6  # Bursts on their way in each direction. A tap's queue has room for 15.
SILENCE = 0.03  # After that, one more burst goes.


@dataclass
class Direction:
    sender: socket.socket
    receiver: socket.socket
    sent: int = 0  # The number of the last burst, as is the next.
    arrived: int = 0
    sent_at: float = 0
    datagrams: int = 0  # That have arrived.

    def turn(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                self.arrived = max(self.arrived, int.from_bytes(self.receiver.recv(SIZE), "big"))
                self.datagrams += 1
        while self.sent - self.arrived < WINDOW or time.monotonic() > self.sent_at + SILENCE:
            self.sent, self.sent_at = self.sent + 1, time.monotonic()
            with contextlib.suppress(OSError):
                self.sender.send(self.sent.to_bytes(SIZE, "big") * BURST)


def _flood(client: socket.socket, server: socket.socket, questions: Connection) -> None:
    directions, began = [Direction(client, server), Direction(server, client)], time.monotonic()
    while True:
        for direction in directions:
            direction.turn()
        if questions in select.select([client, server, questions], [], [], SILENCE)[0]:
            questions.recv()
            questions.send(sum(one.datagrams for one in directions) / (time.monotonic() - began))


@contextlib.contextmanager
def flooding(lab: Ends) -> Iterator[Callable[[], float]]:
    """Yields what gives the datagrams that came through in a second."""
    with (
        socket_on(lab.client, socket.SOCK_DGRAM) as client,
        socket_on(lab.server, socket.SOCK_DGRAM) as server,
    ):
        server.bind((SERVER, PORT))
        client.connect((SERVER, PORT))
        server.connect(client.getsockname())
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, SIZE)
            end.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 20)
            end.setblocking(False)
        with working(lambda questions: _flood(client, server, questions)) as ask:
            yield ask
