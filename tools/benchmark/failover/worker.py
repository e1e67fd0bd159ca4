"""Traffic runs in a process of its own, so that nothing else that we do holds it up."""

import contextlib
import multiprocessing
import signal
import socket
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from ..errors import BenchError
from ..namespaces import entered
from .lab import Node


def socket_on(node: Node, kind: socket.SocketKind) -> socket.socket:
    with entered(node.namespace):
        return socket.socket(socket.AF_INET, kind)


@contextlib.contextmanager
def working(work: Callable[[Connection], None]) -> Iterator[Callable[..., Any]]:
    """`work` answers each question on its connection. Yields the function that asks one."""
    ours, theirs = multiprocessing.Pipe()

    def begin() -> None:
        ours.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        with contextlib.suppress(EOFError):
            work(theirs)

    def ask(*question: Any) -> Any:
        try:
            ours.send(question)
            return ours.recv()
        except (EOFError, ConnectionError):
            raise BenchError("the process that makes the traffic has ended") from None

    process = multiprocessing.get_context("fork").Process(target=begin)
    process.start()
    theirs.close()
    try:
        yield ask
    finally:
        process.kill()
        process.join()
        ours.close()
