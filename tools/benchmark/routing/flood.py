"""Small datagrams in both directions of one UDP session, as fast as a process can send them."""

import contextlib
import socket
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection

from ..failover.lab import SERVER, Ends
from ..failover.worker import socket_on, working

PORT = 9
UDP_SEGMENT = 103
SIZE, BURST = 18, 64  # The kernel cuts each burst into frames of 64 bytes.


def _flood(ends: list[socket.socket], questions: Connection) -> None:
    sent, began = 0, time.monotonic()
    while True:
        for end in ends:
            with contextlib.suppress(OSError):
                sent += end.send(bytes(SIZE * BURST)) // SIZE
        if questions.poll():
            questions.recv()
            questions.send(sent / (time.monotonic() - began))


@contextlib.contextmanager
def flooding(lab: Ends) -> Iterator[Callable[[], float]]:
    """Yields what gives the datagrams sent in a second."""
    with (
        socket_on(lab.client, socket.SOCK_DGRAM) as client,
        socket_on(lab.server, socket.SOCK_DGRAM) as server,
    ):
        server.bind((SERVER, PORT))
        client.connect((SERVER, PORT))
        server.connect(client.getsockname())
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, SIZE)
        with working(lambda questions: _flood([client, server], questions)) as ask:
            yield ask
