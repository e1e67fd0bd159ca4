"""What a reader needs in order to judge the figures, or to repeat them."""

import contextlib
import shlex
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import machine
from .bench import Bench
from .errors import BenchError
from .hosts import HERE, Host


def describe(bench: Bench, arguments: Sequence[str]) -> dict[str, Any]:
    testbed = bench.testbed
    setting: dict[str, Any] = {
        "command": shlex.join(["tools/bench", *arguments]),
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "machine": machine.describe(HERE),
    }
    versions = {"dpdk": HERE.run("pkg-config --modversion libdpdk").strip()}
    with contextlib.suppress(BenchError):  # The tree need not be a clone.
        tree = shlex.quote(str(Path(__file__).parent))
        versions["commit"] = HERE.run(f"git -C {tree} describe --always --dirty").strip()
    if isinstance(testbed.device_host, Host):
        said = testbed.device_host.run(shlex.join([testbed.turnpike, "--version"]))
        versions["turnpike"] = said.split()[-1]
        if testbed.device_host.prefix:
            setting["device-machine"] = machine.describe(testbed.device_host)
    method = {
        "link": testbed.link,
        "rfc2544-pacing": "open-loop" if testbed.open_loop else "wait-for-room",
        "window": testbed.window,
        "rounds": bench.rounds,
        "quick": bench.quick,
        "generator-cpus": testbed.generator_cpus,
        "device-cpus": testbed.device_cpus,
    }
    return setting | {"versions": versions, "method": method}


def warnings(bench: Bench) -> list[str]:
    testbed = bench.testbed
    found = []
    if bench.quick:
        found.append("This is a quick run: it shows that things work, and its figures mean little.")
    if not machine.free_hugepage_megabytes(HERE):
        found.append("No hugepages are free here, so everything runs without them, and slower.")
    if testbed.link == "memif" and set(testbed.generator_cpus) & set(testbed.device_cpus):
        found.append("The generator and the device share a CPU, so the figures mean nothing.")
    return found
