"""The memory of processes on this machine: what is resident, hugepages included, in bytes."""

import contextlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .errors import BenchError

LOOK_SECONDS = 0.02


def _status(pid: int) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value for name, _, value in (line.partition(":") for line in lines)}


def _size(pid: int, name: str) -> int:
    """A process that is ending has no sizes."""
    status = _status(pid)
    return sum(int(status.get(part, "0").split()[0]) for part in (name, "HugetlbPages")) * 1024


def parent_of(pid: int) -> int:
    return int(_status(pid)["PPid"])


def resident(pids: Sequence[int]) -> int:
    return sum(_size(pid, "VmRSS") for pid in pids)


def forget_peaks(pids: Sequence[int]) -> None:
    for pid in pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")


def peaks(pids: Sequence[int]) -> int:
    """The sum of each one's peak, as if they had all come at once."""
    return sum(_size(pid, "VmHWM") for pid in pids)


def family_peak(pid: int) -> int:
    """Of a process and those under it. One that has just ended counts nothing."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return peaks([pid]) + sum(family_peak(int(child)) for child in children)
    return 0


def run_for_peak(command: Sequence[str]) -> int:
    """It looks while the command runs, since what wait() reports includes our own size."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            peak = max(peak, peaks([process.pid]))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(LOOK_SECONDS)
    if process.returncode != 0:
        raise BenchError(f"`{' '.join(command)}` failed")
    return peak
