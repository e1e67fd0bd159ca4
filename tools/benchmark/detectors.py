"""Turnpike and Suricata as detectors of intrusions, each reading a capture on one CPU."""

import json
import os
import select
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import footprint
from .errors import BenchError
from .hosts import last_lines

PRIVATE_NETWORKS = "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]"
EVENTS = "eve.json"

# Suricata has its default variables only in the file that comes with it.
HOME_VARIABLES = (
    *(f"{kind}_SERVERS" for kind in ("DC", "DNS", "HTTP", "SMTP", "SQL", "TELNET")),
    *(f"{kind}_{end}" for kind in ("DNP3", "ENIP", "MODBUS") for end in ("CLIENT", "SERVER")),
)
PORT_VARIABLES = {
    "DNP3_PORTS": "20000",
    "FILE_DATA_PORTS": "[$HTTP_PORTS,110,143]",
    "FTP_PORTS": "21",
    "GENEVE_PORTS": "6081",
    "HTTP_PORTS": "80",
    "MODBUS_PORTS": "502",
    "ORACLE_PORTS": "1521",
    "SHELLCODE_PORTS": "!80",
    "SSH_PORTS": "22",
    "TEREDO_PORTS": "3544",
    "VXLAN_PORTS": "4789",
}


@dataclass(frozen=True)
class Material:
    """What the user brings."""

    rules: Sequence[Path]
    capture: Path
    home: str = PRIVATE_NETWORKS

    @property
    def networks(self) -> dict[str, str]:
        outside = "any" if self.home == "any" else "!$HOME_NET"
        return {"HOME_NET": self.home, "EXTERNAL_NET": outside}


@dataclass(frozen=True)
class Outcome:
    seconds: float
    peak_bytes: int
    alerts: Counter[int]  # By sid.


@dataclass(frozen=True)
class Detector:
    name: str
    command: Sequence[str]  # A capture's path completes it.
    folder: Path
    cpu: int

    def read(self, capture: Path) -> Outcome:
        events, log = self.folder / EVENTS, self.folder / "log"
        events.unlink(missing_ok=True)
        command = ["taskset", "--cpu-list", str(self.cpu), *self.command, str(capture)]
        start = time.monotonic()
        with (
            log.open("w") as output,
            subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output) as process,
        ):
            try:
                peak = _watch(process.pid)
            except BaseException:
                process.kill()
                raise
            seconds = time.monotonic() - start
        if process.returncode != 0:
            raise BenchError(f"{self.name} failed on {capture}:{last_lines(log)}")
        return Outcome(seconds, peak, _count_alerts(events))


def _watch(pid: int) -> int:
    """Returns the peak of a child and its own children, at the moment that it ends."""
    peak = 0
    with os.fdopen(os.pidfd_open(pid)) as ending:
        while not select.select([ending], [], [], footprint.LOOK_SECONDS)[0]:
            peak = max(peak, footprint.family_peak(pid))
    return peak


def _count_alerts(events: Path) -> Counter[int]:
    if not events.exists():
        return Counter()
    with events.open(errors="replace") as lines:
        records = map(json.loads, lines)
        return Counter(one["alert"]["signature_id"] for one in records if "alert" in one)


def turnpike(program: str, material: Material, folder: Path, cpu: int) -> Detector:
    """One interface routes everything back out of itself, so any capture passes."""
    policy = {"name": "all", "action": "permit", "relax": ["sequence"], "ips": {"mode": "alert"}}
    addresses = ["240.0.0.1/30", "100::1/64"]
    configuration = {
        "version": 1,
        "dataplane": {"express-cpus": [cpu], "slow-cpus": [cpu], "max-sessions": 250_000},
        "ports": {"wire": {"device": "net_null0"}},
        "interfaces": {"wire": {"port": "wire", "zone": "world", "addresses": addresses}},
        "zones": {"world": {}},
        "routes": [
            {"prefix": "0.0.0.0/0", "via": "240.0.0.2"},
            {"prefix": "::/0", "via": "100::2"},
        ],
        "ips": {"rules": [str(path) for path in material.rules], "variables": material.networks},
        "policies": [policy],
    }
    folder.mkdir()
    (folder / "turnpike.json").write_text(json.dumps(configuration))
    options = ["--state-dir", str(folder), "--events", EVENTS, "--ignore-checksums"]
    return Detector("turnpike", [program, "replay", *options, "turnpike.json"], folder, cpu)


def suricata(program: str, material: Material, folder: Path, cpu: int) -> Detector:
    """Its usual limits on streams and bodies, with room to spare, and no log but the alerts."""
    addresses = dict.fromkeys(HOME_VARIABLES, "$HOME_NET") | {"AIM_SERVERS": "$EXTERNAL_NET"}
    bodies = {"personality": "IDS", "request-body-limit": "100kb", "response-body-limit": "100kb"}
    configuration = {
        "vars": {"address-groups": material.networks | addresses, "port-groups": PORT_VARIABLES},
        "rule-files": [str(path) for path in material.rules],
        "threshold-file": os.devnull,
        "outputs": [{"eve-log": {"enabled": "yes", "filename": EVENTS, "types": ["alert"]}}],
        "stats": {"enabled": "no"},
        "app-layer": {"protocols": {"http": {"libhtp": {"default-config": bodies}}}},
        "flow": {"memcap": "1gb"},
        "stream": {"memcap": "1gb", "reassembly": {"memcap": "2gb", "depth": "1mb"}},
    }
    folder.mkdir()
    (folder / "suricata.yaml").write_text(f"%YAML 1.1\n---\n{json.dumps(configuration)}\n")
    options = ["-c", "suricata.yaml", "-l", str(folder), "--runmode", "single", "-k", "none"]
    return Detector("suricata", [program, *options, "-r"], folder, cpu)
