"""How the generator and the device are joined, and which CPUs each has."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .errors import UnavailableError
from .hosts import HERE, Host, Operator
from .machine import free_hugepage_megabytes

PCI_ADDRESS = r"(?:[0-9a-fA-F]{4}:)?[0-9a-fA-F]{2}:[0-9a-fA-F]{2}\.[0-7]"
GENERATOR = "tools/benchmark/generator/turnpike-generator"

# Each is less than the smallest ring on the way, so that waiting for room loses nothing.
MEMIF_WINDOW = 768
CARD_WINDOW = 896
VETH_WINDOW = 256

LONGEST_MEMIF_RING_BITS = 14


@dataclass(frozen=True)
class Testbed:
    """Ports are DPDK device strings, the inside one first."""

    __test__ = False

    link: str
    generator_ports: Sequence[str]
    device_ports: Sequence[str]
    generator_cpus: Sequence[int]
    device_cpus: Sequence[int]
    build: Path
    turnpike: str  # Its command on the device's host.
    window: int  # The most frames on their way, whenever the generator waits for room.
    open_loop: bool = False  # Whether RFC 2544's trials send without waiting for room.
    ring: int = 0  # The length of the rings, where the generator's device strings set it.
    generator_host: Host = HERE
    device_host: Host | Operator = HERE

    @property
    def has_cards(self) -> bool:
        return all(is_pci(port) for port in self.generator_ports)


def is_pci(port: str) -> bool:
    return re.fullmatch(PCI_ADDRESS, port_name(port)) is not None


def port_name(port: str) -> str:
    """As DPDK names it, which for a card is its full address in lower case."""
    name = port.partition(",")[0]
    if not re.fullmatch(PCI_ADDRESS, name):
        return name
    return name.lower() if name.count(":") == 2 else f"0000:{name.lower()}"


def split_ports(text: str) -> list[str]:
    """A comma starts a new port only if a device's name follows it, and not an option."""
    return re.split(rf",(?={PCI_ADDRESS}(?:,|$)|net_\w+(?:,|$))", text)


def dpdk_options(
    host: Host | Operator, ports: Sequence[str], cpus: Sequence[int], megabytes: int
) -> list[str]:
    """The main thread shares the first CPU, because it sleeps while the others work."""
    options = ["--lcores=" + ",".join(f"{i}@{cpu}" for i, cpu in enumerate([cpus[0], *cpus]))]
    if isinstance(host, Operator) or free_hugepage_megabytes(host) >= megabytes:
        options += ["--in-memory", f"-m{megabytes}"]
    else:
        # DPDK then gives each packet buffer a page of its own.
        options += ["--no-huge", "--no-shconf", f"-m{2 * megabytes}"]
    options += [f"--allow={port}" if is_pci(port) else f"--vdev={port}" for port in ports]
    if not any(is_pci(port) for port in ports):
        options.append("--no-pci")
    return [*options, "--single-file-segments", "--no-telemetry", "--log-level=*:error"]


def memif(build: Path, generator_cpus: Sequence[int], device_cpus: Sequence[int]) -> Testbed:
    """Only a client can do without copying. That is the generator, which must be the faster."""
    socket = f"turnpike-bench-{secrets.token_hex(8)}"
    ports = [f"net_memif{i},socket={socket}-{i}" for i in (0, 1)]
    return Testbed(
        link="memif",
        generator_ports=[f"{port},role=client,zero-copy=yes" for port in ports],
        device_ports=[f"{port},role=server" for port in ports],
        generator_cpus=generator_cpus,
        device_cpus=device_cpus,
        build=build,
        turnpike=str(build / "turnpike"),
        window=MEMIF_WINDOW,
    )


def with_longest_rings(local: Testbed) -> Testbed:
    ports = [f"{port},rsize={LONGEST_MEMIF_RING_BITS}" for port in local.generator_ports]
    return replace(local, generator_ports=ports, ring=1 << LONGEST_MEMIF_RING_BITS)


def require_memif(testbed: Testbed) -> None:
    if testbed.link != "memif":
        raise UnavailableError("it sends only over memif, to a Turnpike on this machine")


@contextlib.contextmanager
def off_the_device(testbed: Testbed) -> Iterator[None]:
    """Keeps this thread, and what it starts, from taking time from the device's CPUs."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, before - set(testbed.device_cpus) or before)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextlib.contextmanager
def veth(local: Testbed) -> Iterator[Testbed]:
    """Two network namespaces, joined by veth pairs whose ends are named inside and outside."""
    if os.geteuid() != 0:
        raise UnavailableError("it needs root, to make network namespaces")
    name = f"turnpike-bench-{os.getpid()}"
    links = ("inside", "outside")
    ports = [f"net_af_packet{i},iface={link},framecnt=4096" for i, link in enumerate(links)]
    generator_cpu, device_cpu = local.generator_cpus[0], local.device_cpus[0]
    with namespace(f"{name}-generator") as generator, namespace(f"{name}-device") as device:
        for link in links:
            generator.run(f"ip link add {link} type veth peer {link} netns {name}-device")
            _receive_on(device, link, device_cpu)
            for host in (generator, device):
                host.run(f"ip link set {link} up")
        yield replace(
            local,
            link="veth",
            generator_ports=ports,
            device_ports=ports,
            generator_cpus=[generator_cpu],
            device_cpus=[device_cpu],
            window=VETH_WINDOW,
            generator_host=generator,
            device_host=device,
        )


@contextlib.contextmanager
def namespace(name: str) -> Iterator[Host]:
    HERE.run(f"ip netns add {name}")
    try:
        host = Host(("ip", "netns", "exec", name))
        host.run("sysctl --quiet --ignore net.ipv6.conf.default.disable_ipv6=1")
        yield host
    finally:
        HERE.run(f"ip netns delete {name}")


def _receive_on(host: Host, link: str, cpu: int) -> None:
    """Left alone, the kernel would do the device's work on the CPU that sent the frame."""
    mask = f"{1 << cpu % 32:x}" + ",00000000" * (cpu // 32)
    host.run(f"echo {mask} >/sys/class/net/{link}/queues/rx-0/rps_cpus")
