"""The measurements that topics are made of. Each checks the device before it gives a figure."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import search
from .devices import Device, Instance, TurnpikeInstance
from .errors import BenchError, DeviceFaultError
from .results import Figure
from .testbed import Testbed
from .traffic import Counts, Generator, generator
from .workload import FIRST_SPI, FORBIDDEN_PORT, PEERS, SIDES, Case, Frames, Siege

WARM_UP_SECONDS = 0.1
FIRST_FRAME_SECONDS = 20
RETRY_SECONDS = 0.05
TUNNEL_BATCH = 4096

# How long a silence lasts before frames count as lost. It costs time only if some are.
PATIENCE = 2.0
OPEN_LOOP_PATIENCE = 0.5
LEAK_PATIENCE = 0.1

FLAWS = {
    "length": "were cut short",
    "checksum": "had a wrong checksum",
    "session": "had addresses or ports that are not their session's",
    "nat": "were not translated as configured",
    "ttl": "had a wrong TTL",
    "mac": "went to a wrong MAC address",
    "esp": "were not genuine ESP of their session's tunnel",
}


def judge(counts: Counts, may_lose: bool = False) -> Counts:
    """Raises unless the device treated the frames rightly."""
    if counts.flaws:
        flaws = ", and ".join(f"{count:,} {FLAWS[flaw]}" for flaw, count in counts.flaws.items())
        raise DeviceFaultError(f"of {counts.checked:,} frames checked, {flaws}")
    if counts.lost < 0:
        raise DeviceFaultError(f"{-counts.lost:,} more frames came back than were sent")
    if counts.lost > 0 and not may_lose:
        raise DeviceFaultError(f"{counts.lost:,} of {counts.sent:,} frames were lost")
    return counts


def _session_rate(counts: Counts) -> Figure:
    return Figure(counts.finished / counts.seconds / 1e3, "k/s", counts.device_was_waiting)


class Run:
    """One device with one case, and the generator that faces it."""

    def __init__(self, testbed: Testbed, case: Case, instance: Instance, source: Generator) -> None:
        self.testbed = testbed
        self.case = case
        self.instance = instance
        self._generator = source

    @property
    def turnpike(self) -> TurnpikeInstance:
        assert isinstance(self.instance, TurnpikeInstance)
        return self.instance

    def await_forwarding(self) -> None:
        """A link can be up before it carries frames."""
        deadline = time.monotonic() + FIRST_FRAME_SECONDS
        tries = 1
        while not self._generator.run("probe", patience=RETRY_SECONDS).received:
            tries += 1
            if time.monotonic() > deadline:
                raise BenchError(
                    "no frame crosses the device; are the ports cabled, the inside ones first? "
                    + self.instance.own_account()
                )
        if tries > 1:
            # Earlier tries may only have been late.
            time.sleep(4 * RETRY_SECONDS)
            self.drain()

    def drain(self) -> None:
        """Discards what came too late for earlier jobs."""
        self._generator.run("drain", patience=0)

    def open(self, frames: Frames | None = None) -> None:
        """Opens every session, and lets the device settle into forwarding them.

        TCP sessions must keep to these frames afterwards.
        """
        self._exchange("open")
        self.stream(frames or self.case.smallest_frames, WARM_UP_SECONDS)

    def connections(self) -> Figure:
        """Takes each session of a TCP case from SYN to the last ACK."""
        return _session_rate(self._exchange("closed"))

    def first_packets(self) -> Figure:
        """Sends only the first frame of each session, as fast as they come through."""
        return _session_rate(self._exchange("first"))

    def packet_rate(self, seconds: float, frames: Frames | None = None) -> Figure:
        """As fast as the device takes them, without any loss."""
        counts = self.stream(frames or self.case.smallest_frames, seconds)
        return Figure(counts.rate / 1e6, "Mpps", counts.device_was_waiting)

    def lone_latency(self, seconds: float) -> Figure:
        """The median, with one frame on its way at a time."""
        counts = self.stream(self.case.smallest_frames, seconds, window=1, timed=True)
        return Figure.duration(counts.median_latency, "µs")

    def throughput(self, frames: Frames, seconds: float) -> search.Trial:
        """By RFC 2544, in frames a second for both directions together."""

        def attempt(rate: float | None) -> search.Trial:
            counts = self.offer(frames, seconds, rate or 0, may_lose=True)
            fell_short = rate is None or counts.rate < rate * search.KEPT_UP
            device_coped = counts.lost == 0 if self.testbed.open_loop else counts.device_was_waiting
            limited = counts.missed > 0 or (fell_short and device_coped)
            return search.Trial(counts.rate, counts.lost / max(counts.sent, 1), limited)

        megabits = self._generator.megabits if self.testbed.has_cards else 0
        best = search.throughput(attempt, 2 * frames.line_rate(megabits) or None)
        if not best or not best.rate:
            raise DeviceFaultError(f"frames of size {frames.name} were lost at every rate")
        return best

    def offer(
        self,
        frames: Frames,
        seconds: float,
        rate: float,
        may_lose: bool = False,
        timed: bool = False,
    ) -> Counts:
        """A trial of RFC 2544: in an open loop if the testbed says so, where loss is no fault."""
        if self.testbed.open_loop:
            more = {"window": 0, "patience": OPEN_LOOP_PATIENCE}
            return self.stream(frames, seconds, True, rate=rate, timed=timed, **more)
        return self.stream(frames, seconds, may_lose, rate=rate, timed=timed)

    def stream(self, frames: Frames, seconds: float, may_lose: bool = False, **more: Any) -> Counts:
        settings = self._stream_settings(frames, seconds) | more
        return judge(self._generator.run("stream", **settings), may_lose)

    @contextlib.contextmanager
    def under_load(self, may_lose: bool = False) -> Iterator[list[Counts]]:
        """Sends at full speed for as long as the block takes. Then the list has the counts."""
        outcome: list[Counts] = []
        self._generator.begin("stream", **self._stream_settings(self.case.smallest_frames, 86400))
        yield outcome
        outcome.append(judge(self._generator.end(), may_lose))

    @contextlib.contextmanager
    def under_siege(
        self, rates: Siege, seconds: float, patience: float = OPEN_LOOP_PATIENCE
    ) -> Iterator[list[Counts]]:
        """Sends for that long, however long the block takes. Then the list has the counts."""
        outcome: list[Counts] = []
        sizes = self.case.smallest_frames.sizes
        self._generator.begin(
            "siege", sizes=sizes, seconds=seconds, patience=patience, **asdict(rates)
        )
        yield outcome
        outcome.append(judge(self._generator.wait(), may_lose=True))

    def through_tunnels(
        self, frames: Frames, seconds: float, decrypting: bool, batch: int = TUNNEL_BATCH
    ) -> Counts:
        """In batches, and only their crossing is timed. Every session gets a turn."""
        ends = {
            "first-peer": int(PEERS[0]),
            "first-spi": FIRST_SPI,
            "device-address": int(SIDES[1].link[1]),
        }
        counts = self._generator.run(
            "tunnel",
            sizes=frames.sizes,
            seconds=seconds,
            decrypting=decrypting,
            batch=batch,
            window=self.testbed.window,
            patience=PATIENCE,
            **ends,
        )
        return judge(counts)

    def play(self, path: Path) -> Counts:
        """Sends the frames of a file, and judges nothing."""
        return self._generator.run("playback", file=str(path), patience=RETRY_SECONDS)

    def check_for_leaks(self, patience: float = LEAK_PATIENCE) -> None:
        forbidden = {"forbidden-port": FORBIDDEN_PORT}
        counts = self._generator.run("probe", patience=patience, **forbidden)
        if counts.received:
            raise DeviceFaultError(f"{counts.received} of {counts.sent} forbidden frames leaked")

    def _exchange(self, until: str) -> Counts:
        window = max(self.testbed.window // 2, 1)
        return judge(self._generator.run("exchange", until=until, window=window, patience=PATIENCE))

    def _stream_settings(self, frames: Frames, seconds: float) -> dict[str, Any]:
        return {
            "sizes": frames.sizes,
            "seconds": seconds,
            "rate": 0,
            "window": self.testbed.window,
            "timed": False,
            "foreign": self.testbed.link != "memif",
            "patience": PATIENCE,
        }


@contextlib.contextmanager
def start(testbed: Testbed, device: Device, case: Case) -> Iterator[Run]:
    """Starts both ends. When the block is over, a firewall must also pass the check for leaks."""
    bridged = device.is_transparent
    with (
        device.running(testbed, case) as instance,
        generator(testbed, case, device.is_firewall and not bridged, bridged) as source,
    ):
        run = Run(testbed, case, instance, source)
        run.await_forwarding()
        try:
            yield run
            if device.is_firewall:
                run.check_for_leaks()
        except DeviceFaultError as fault:
            account = instance.own_account()
            raise DeviceFaultError(f"{fault}; {account}" if account else fault) from None
