"""TCP connections that keep sending random bytes, which the server sends back."""

import contextlib
import random
import resource
import selectors
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection

from .lab import SERVER, Ends
from .worker import socket_on, working

PORT = 7
PERIOD = 0.2
SMALL, LARGE = 1000, 65536
LARGE_ONE_IN = 100  # These move beyond the window that the standby knows.
PATIENCE = 20


@dataclass
class Talk:
    client: socket.socket
    server: socket.socket
    size: int
    awaited: bytes = b""
    began: float = 0  # The round that is under way.
    proven: float = 0  # When the last round that has ended began.
    is_broken: bool = False

    def begin_round(self) -> None:
        if not self.awaited:
            self.awaited, self.began = random.randbytes(self.size), time.monotonic()
            self.client.sendall(self.awaited)

    def echo(self) -> None:
        self.server.sendall(_read(self.server))

    def check(self) -> None:
        data = _read(self.client)
        if not self.awaited.startswith(data):
            raise ConnectionError("other bytes came back")
        self.awaited = self.awaited[len(data) :]
        if not self.awaited:
            self.proven = self.began


def _read(end: socket.socket) -> bytes:
    if data := end.recv(LARGE):
        return data
    raise ConnectionError("it was closed")


class Crowd:
    def __init__(self, lab: Ends, count: int) -> None:
        self._selector = selectors.DefaultSelector()
        self._talks: list[Talk] = []
        with socket_on(lab.server, socket.SOCK_STREAM) as listener:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((SERVER, PORT))
            listener.listen()
            for number in range(count):
                client = socket_on(lab.client, socket.SOCK_STREAM)
                client.connect((SERVER, PORT))
                self._add(client, listener.accept()[0], SMALL if number % LARGE_ONE_IN else LARGE)

    def _add(self, client: socket.socket, server: socket.socket, size: int) -> None:
        talk = Talk(client, server, size)
        for end, step in ((client, talk.check), (server, talk.echo)):
            # A round fits, so sending never waits.
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * LARGE)
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._selector.register(end, selectors.EVENT_READ, (talk, step))
        self._talks.append(talk)

    def _give_up(self, talk: Talk) -> None:
        talk.is_broken = True
        for end in (talk.client, talk.server):
            self._selector.unregister(end)

    def _attempt(self, talk: Talk, step: Callable[[], None]) -> None:
        try:
            if not talk.is_broken:
                step()
        except OSError:
            self._give_up(talk)

    def _go_round(self) -> None:
        """Spreads the rounds over a period."""
        start = time.monotonic()
        for number, talk in enumerate(self._talks, 1):
            self._attempt(talk, talk.begin_round)
            due = start + PERIOD * number / len(self._talks)
            while True:
                for key, _ in self._selector.select(due - time.monotonic()):
                    self._attempt(*key.data)
                if time.monotonic() >= due:
                    break

    def _prove(self) -> None:
        since = time.monotonic()
        while late := [talk for talk in self._talks if not talk.is_broken and talk.proven < since]:
            if time.monotonic() > since + PATIENCE:
                for talk in late:
                    self._give_up(talk)
            self._go_round()

    def serve(self, questions: Connection) -> None:
        while True:
            self._go_round()
            if questions.poll():
                questions.recv()
                self._prove()
                questions.send(sum(talk.is_broken for talk in self._talks))


@contextlib.contextmanager
def talking(lab: Ends, count: int) -> Iterator[Callable[[], int]]:
    """Yields what waits for a new round of each connection, and counts all that have broken."""

    def work(questions: Connection) -> None:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        Crowd(lab, count).serve(questions)

    with working(work) as ask:
        ask()
        yield ask
