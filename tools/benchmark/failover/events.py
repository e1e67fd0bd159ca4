"""What makes the role move. Each lasts for as long as its block, and is then put right."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator

from .lab import Member

Event = Callable[[Member], contextlib.AbstractContextManager[None]]


@contextlib.contextmanager
def planned(master: Member) -> Iterator[None]:
    master.turnpike.ask("cluster", "failover")
    yield


@contextlib.contextmanager
def killed(master: Member) -> Iterator[None]:
    """`turnpike run` starts another."""
    os.kill(master.turnpike.ask("status")["dataplane"]["pid"], signal.SIGKILL)
    yield


@contextlib.contextmanager
def link_down(master: Member) -> Iterator[None]:
    master.node.host.run("ip link set outside-tap down")
    try:
        yield
    finally:
        master.node.host.run("ip link set outside-tap up")


@contextlib.contextmanager
def frozen(master: Member) -> Iterator[None]:
    pids = master.node.pids()
    try:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


# An odd number, so that each member meets each in turn. A kill then comes between any two losses of
# a member's link, and a new data plane has forgotten the flaps that would damp it for ever longer.
CYCLE: tuple[Event, ...] = (planned, killed, link_down, frozen, planned)
