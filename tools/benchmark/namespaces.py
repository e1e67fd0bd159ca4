"""Moves this thread into a network namespace for a while."""

import contextlib
import ctypes
from collections.abc import Iterator
from pathlib import Path
from typing import IO

CLONE_NEWNET = 0x40000000
libc = ctypes.CDLL(None, use_errno=True)


def _enter(file: IO[str]) -> None:
    if libc.setns(file.fileno(), CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "setns")


@contextlib.contextmanager
def entered(namespace: str) -> Iterator[None]:
    with (
        Path("/proc/thread-self/ns/net").open() as home,
        Path("/run/netns", namespace).open() as target,
    ):
        _enter(target)
        try:
            yield
        finally:
            _enter(home)
