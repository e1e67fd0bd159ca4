"""Runs topics: alternates the devices over the rounds, and keeps each one's best."""

import contextlib
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from . import trials
from .detectors import Material
from .devices import TESTPMD, TURNPIKE, Device
from .errors import DeviceFaultError
from .results import Figure, Row, Section, Table, best_of
from .testbed import Testbed
from .workload import Case, Frames

Readings = dict[str, Figure]
Measure = Callable[[trials.Run], Readings]
Rewire = Callable[[Testbed], contextlib.AbstractContextManager[Testbed]]

QUICK_SHRINKS_SESSIONS = 100
QUICK_SHRINKS_TIME = 5
FAILOVERS = 100
QUICK_FAILOVERS = 5


@dataclass(frozen=True)
class Topic:
    summary: str
    run: Callable[["Bench"], Section]


@dataclass(frozen=True)
class Comparison:
    """Each device's best readings, by the label of the case. One that failed has none."""

    readings: dict[str, dict[str, Readings]]

    def row(self, case: str, reading: str, label: str | None = None) -> Row:
        figures = {name: found.get(reading) for name, found in self.readings[case].items()}
        return Row(label or case, figures)

    def rows(self, reading: str) -> list[Row]:
        return [self.row(case, reading) for case in self.readings]

    def listing(self, title: str, heading: str) -> list[Table]:
        """Every reading of the only case, as one table. There is none if Turnpike failed."""
        (case,) = self.readings
        rows = [self.row(case, name, name) for name in self.readings[case][TURNPIKE.name]]
        return [Table(title, heading, rows)] if rows else []


@dataclass
class Bench:
    testbed: Testbed
    rounds: int
    quick: bool = False
    full: bool = False
    trial_seconds: float | None = None
    material: Material | None = None
    failovers: int = FAILOVERS
    _caveats: list[str] = field(default_factory=list)
    _faults: list[str] = field(default_factory=list)

    def sessions(self, usual: int) -> int:
        return max(usual // QUICK_SHRINKS_SESSIONS, 1) if self.quick else usual

    def seconds(self, usual: float) -> float:
        return self.trial_seconds or (min(usual / QUICK_SHRINKS_TIME, 1) if self.quick else usual)

    def headline_case(self) -> Case:
        return Case(sessions=self.sessions(Case.sessions))

    def run(self, topic: Topic) -> Section:
        self._caveats, self._faults = [], []
        start = time.monotonic()
        section = topic.run(self)
        return replace(
            section,
            caveats=list(dict.fromkeys(section.caveats + self._caveats)),
            faults=section.faults + self._faults,
            seconds=time.monotonic() - start,
        )

    def compare(
        self,
        cases: Mapping[str, Case],
        measure: Measure,
        devices: Sequence[Device] = (TURNPIKE, TESTPMD),
        rounds: int | None = None,
        rewire: Rewire = contextlib.nullcontext,
    ) -> Comparison:
        """A device that fails a case in any round gets no figure for it.

        `rewire` makes another testbed from the usual one, afresh for each run.
        """
        runs: dict[tuple[Device, Case], str] = {}
        for label, case in cases.items():
            for device in devices:
                runs.setdefault((device, device.view_of(case)), label)

        taken: dict[tuple[Device, Case], list[Readings]] = defaultdict(list)
        schedule = list(runs.items()) * (rounds or self.rounds)
        for number, ((device, case), label) in enumerate(schedule, 1):
            if all(taken[device, case]):
                _progress(f"  [{number}/{len(schedule)}] {device.name}, {label} .")
                readings = self._measure(rewire, device, case, label, measure)
                taken[device, case].append(readings)

        return Comparison(
            {
                label: {
                    device.name: _best(taken[device, device.view_of(case)]) for device in devices
                }
                for label, case in cases.items()
            }
        )

    def _measure(
        self, rewire: Rewire, device: Device, case: Case, label: str, measure: Measure
    ) -> Readings:
        try:
            with rewire(self.testbed) as testbed, trials.start(testbed, device, case) as run:
                readings = measure(run)
                self._caveats += run.instance.caveats()
        except DeviceFaultError as fault:
            self._faults.append(f"{device.name}, {label}: {fault}")
            _progress(f" FAILED: {fault}\n")
            return {}
        _progress(f" {next(iter(readings.values()))}\n")
        return readings


def packet_rate(seconds: float, frames: Frames | None = None) -> Measure:
    """The commonest measure: opens the sessions, and reads the "rate" at full speed."""

    def measure(run: trials.Run) -> Readings:
        run.open(frames)
        return {"rate": run.packet_rate(seconds, frames)}

    return measure


def _best(rounds: list[Readings]) -> Readings:
    if not all(rounds):
        return {}
    return {name: best_of(readings[name] for readings in rounds) for name in rounds[0]}


def _progress(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def tick() -> None:
    """Shows that a long measurement is getting on."""
    _progress(".")
