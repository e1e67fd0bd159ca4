"""What a host is, for the report and for choosing CPUs and memory."""

import json
import os
from pathlib import Path

from .hosts import Host


def _memory(host: Host) -> dict[str, int]:
    lines = (line.split() for line in host.run("cat /proc/meminfo").splitlines())
    return {words[0].rstrip(":"): int(words[1]) for words in lines}


def free_hugepage_megabytes(host: Host) -> int:
    memory = _memory(host)
    pages = memory.get("HugePages_Free", 0) - memory.get("HugePages_Rsvd", 0)
    return pages * memory.get("Hugepagesize", 0) // 1024


def describe(host: Host) -> dict[str, str | int]:
    listing = json.loads(host.run("LC_ALL=C lscpu --json"))["lscpu"]
    cpu = {entry["field"].rstrip(":"): entry["data"] for entry in listing}
    return {
        "processor": cpu.get("Model name", "unknown"),
        "cpus": int(cpu["CPU(s)"]),
        "hypervisor": cpu.get("Hypervisor vendor", "none"),
        "memory-megabytes": _memory(host)["MemTotal"] // 1024,
        "free-hugepage-megabytes": free_hugepage_megabytes(host),
        "kernel": host.run("uname -r").strip(),
    }


def two_cpus() -> tuple[int, int]:
    """For the generator and the device: the last two that are not threads of one core, if any."""

    def core(cpu: int) -> str:
        return Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings").read_text()

    *others, last = sorted(os.sched_getaffinity(0))
    apart = [cpu for cpu in others if core(cpu) != core(last)]
    return (apart or others or [last])[-1], last
