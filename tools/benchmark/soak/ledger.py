"""What the firewall holds, as its `status` tells it."""

import time
from dataclasses import dataclass

from ..devices import TurnpikeInstance
from ..errors import DeviceFaultError

LOOK_SECONDS = 0.3  # Some heartbeats, so that each look is a new one.


@dataclass(frozen=True)
class Item:
    name: str
    path: tuple[str, ...]
    slack: int = 0


# A heap also has what grows once and stays, such as the buffer of a connection.
HEAP_SLACK = 16 << 10

SESSIONS = Item("Sessions", ("sessions", "active"))
BUFFERS = Item("Packet buffers", ("dataplane", "buffers", "in-use"))
DATAPLANE_HEAP = Item("Heap of turnpike-dp", ("dataplane", "heap", "allocated"), HEAP_SLACK)
CONTROL_HEAP = Item("Heap of turnpiked", ("control", "heap", "allocated"), HEAP_SLACK)

Holdings = dict[Item, int]


def leaks(before: Holdings, after: Holdings) -> list[Item]:
    return [item for item in before if after[item] > before[item] + item.slack]


class Ledger:
    def __init__(self, firewall: TurnpikeInstance) -> None:
        self._firewall = firewall
        self._pids: list[int] | None = None

    def read(self) -> Holdings:
        """A daemon that was started anew would hold nothing, and so is a fault."""
        time.sleep(LOOK_SECONDS)
        status = self._firewall.ask("status")
        pids = [status[daemon]["pid"] for daemon in ("dataplane", "control")]
        self._pids = self._pids or pids
        if pids != self._pids:
            raise DeviceFaultError("a daemon died")
        holdings = {}
        for item in (SESSIONS, BUFFERS, DATAPLANE_HEAP, CONTROL_HEAP):
            value = status
            for key in item.path:
                value = value[key]
            holdings[item] = value
        return holdings

    def await_return(self, before: Holdings, patience: float) -> Holdings:
        """Returns what it holds once that is no more than before, or when patience is over."""
        deadline = time.monotonic() + patience
        while leaks(before, now := self.read()) and time.monotonic() < deadline:
            pass
        return now
