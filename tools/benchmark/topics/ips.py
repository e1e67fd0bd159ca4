import shutil
import struct
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .. import detectors
from ..bench import Bench, Topic, tick
from ..detectors import Detector, Outcome
from ..errors import UnavailableError
from ..hosts import HERE
from ..results import Figure, Row, Section, Table, best_of

MOST_SIDS_SHOWN = 50
MEGABYTE = 1e6

# A pcap file of Ethernet, with one frame that is not IP. Suricata refuses an empty one.
IDLE_CAPTURE = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 1) + struct.pack(
    "<4I60x", 1, 0, 60, 60
)


@dataclass(frozen=True)
class Runs:
    """Those of one detector."""

    first_start: Outcome
    starts: list[Outcome]
    captures: list[Outcome]

    @property
    def start_seconds(self) -> float:
        return min(start.seconds for start in self.starts)

    @property
    def net_seconds(self) -> list[float]:
        return [max(run.seconds - self.start_seconds, 0.001) for run in self.captures]

    @property
    def is_too_short(self) -> bool:
        return min(self.net_seconds) < max(self.start_seconds / 4, 1)

    def readings(self, capture_size: int) -> dict[str, Figure]:
        rates = (capture_size / MEGABYTE / seconds for seconds in self.net_seconds)
        peak = max(run.peak_bytes for run in [self.first_start, *self.captures])
        alerts = self.captures[0].alerts
        return {
            "Speed, net of the start": best_of(Figure(rate, "MB/s") for rate in rates),
            "Time, net of the start": best_of(Figure(time, "s") for time in self.net_seconds),
            "First start": Figure(self.first_start.seconds, "s"),
            "Later start": Figure(self.start_seconds, "s"),
            "Peak memory": Figure(peak / MEGABYTE, "MB"),
            "Alerts": Figure(alerts.total(), ""),
            "Sids that alerted": Figure(len(alerts), ""),
        }


def take_turns(pair: list[Detector], idle: Path, capture: Path, rounds: int) -> dict[str, Runs]:
    runs = {detector.name: Runs(detector.read(idle), [], []) for detector in pair}
    with capture.open("rb") as file:  # So that the first turn does not wait for the disk.
        while file.read(1 << 20):
            pass
    for detector in pair * rounds:
        runs[detector.name].starts.append(detector.read(idle))
        runs[detector.name].captures.append(detector.read(capture))
        tick()
    return runs


def differences(alerts: Mapping[str, Counter[int]]) -> list[Row]:
    """Those sids come first that only one of the two raised."""
    own, peer = alerts.values()
    sids = [sid for sid in own | peer if own[sid] != peer[sid]]
    return [
        Row(str(sid), {name: Figure(counts[sid], "") for name, counts in alerts.items()})
        for sid in sorted(sids, key=lambda sid: (sid in own and sid in peer, sid))
    ]


def present(method: str, runs: Mapping[str, Runs], capture_size: int) -> Section:
    readings = {name: own.readings(capture_size) for name, own in runs.items()}
    rows = [
        Row(label, {name: found[label] for name, found in readings.items()})
        for label in readings["turnpike"]
    ]
    section = Section(method, [Table("Detecting intrusions on one core", "Measure", rows)])
    if differing := differences({name: own.captures[0].alerts for name, own in runs.items()}):
        section.tables.append(Table("Alerts that differ", "Sid", differing[:MOST_SIDS_SHOWN]))
        section.caveats.append(
            f"The alerts differ for {len(differing):,} of the sids. `turnpike rules check` lists "
            "the rules that Turnpike refuses, and docs/rules.md how it differs from Suricata."
        )
    else:
        section.caveats.append("Both raised the same number of alerts for every sid.")
    if any(own.is_too_short for own in runs.values()):
        section.caveats.append("The capture is too short for the net times to mean much.")
    return section


def run(bench: Bench) -> Section:
    material, testbed = bench.material, bench.testbed
    if not material:
        raise UnavailableError("it needs --rules and --capture")
    if testbed.link != "memif":
        raise UnavailableError("it runs on this machine, without --ports")
    if not (peer := shutil.which("suricata")):
        raise UnavailableError("it needs Suricata 7, which Debian 12 has in its backports")
    cpu = testbed.device_cpus[0]
    with tempfile.TemporaryDirectory(prefix="turnpike-bench.") as folder:
        idle = Path(folder, "idle.pcap")
        idle.write_bytes(IDLE_CAPTURE)
        pair = [
            detectors.turnpike(testbed.turnpike, material, Path(folder, "turnpike"), cpu),
            detectors.suricata(peer, material, Path(folder, "suricata"), cpu),
        ]
        runs = take_turns(pair, idle, material.capture, bench.rounds)
    version = HERE.run("suricata -V").partition("version ")[2].split()[0]
    size = material.capture.stat().st_size
    method = (
        f"`turnpike replay` and Suricata {version} each read `{material.capture.name}` "
        f"({size / MEGABYTE:,.1f} MB) with all of their threads on CPU {cpu}, and with "
        f"`{material.home}` as `HOME_NET`. Both inspect 1 MB of each direction, ignore checksums "
        "and log only alerts. Suricata reads 100 kB of each HTTP body, as it does by default. "
        "A start is a run on a capture of one frame; the first finds no cache. Memory is the "
        "resident peak of all of a detector's processes."
    )
    return present(method, runs, size)


TOPIC = Topic("your rules on your capture, beside Suricata on one core", run)
