"""Where the built programs are, and how to run a command to its end."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("TURNPIKE_BUILD", ROOT / "build"))
TURNPIKE = BUILD / "turnpike"


def run(*command, timeout=60, **options):
    return subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
        **options,
    )


def output_of(result):
    """The standard output of a command that must have succeeded."""
    assert result.returncode == 0, f"{' '.join(result.args)}\n{result.stdout}{result.stderr}"
    return result.stdout


def json_of(result):
    return json.loads(output_of(result))


def stop(process):
    """Ends a process, by force if it must be, and returns its exit status."""
    process.terminate()
    try:
        return process.wait(timeout=30)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()


def process_field(pid, name):
    """The first word of a line in /proc/PID/status, or None if there is no such process."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return next(line.split()[1] for line in lines if line.startswith(f"{name}:"))


def is_running(pid):
    return process_field(pid, "State") not in (None, "Z")


def faults_in_units(*units):
    """systemd-analyze also remarks on the units that this machine has enabled."""
    result = run("systemd-analyze", "verify", "--man=no", *units)
    lines = (output_of(result) + result.stderr).splitlines()
    return [line for line in lines if "/systemd/system/" not in line]
