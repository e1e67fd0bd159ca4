"""What both labs are made of: the shipped examples, hosts, and cables that end at Turnpike."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import UnavailableError
from ..failover.lab import Node
from ..testbed import namespace

EXAMPLES = Path(__file__).resolve().parents[3] / "conf"
CLIENTS, SERVERS = "198.18.0.0/24", "203.0.113.0/24"

# The slower of two neighbours sets BFD's pace.
BFD = "bfd\n profile fast\n  receive-interval {0}\n  transmit-interval {0}\n exit\nexit\n"
EXAMPLES_BFD_MS = 20


def example(name: str) -> dict[str, Any]:
    """With taps in the place of its cards."""
    configuration: dict[str, Any] = json.loads((EXAMPLES / name).read_text())
    for number, (port, keys) in enumerate(configuration["ports"].items()):
        keys["device"] = f"net_tap{number},iface={port}-tap"
        keys["mac"] = f"02:54:50:00:0{number}:01"  # The bridge would keep frames for the tap's own.
    return configuration | {"dataplane": {"max-sessions": 16384}}


def frr_example(name: str) -> str:
    return (EXAMPLES / "frr" / name).read_text()


@contextlib.contextmanager
def node(role: str) -> Iterator[Node]:
    if os.geteuid() != 0:
        raise UnavailableError("it needs root, to make network namespaces")
    name = f"turnpike-bench-{os.getpid()}-{role}"
    with namespace(name) as host:
        yield Node(name, host)


@contextlib.contextmanager
def router_namespace(role: str) -> Iterator[str]:
    """For `host.namespaces`. One that Turnpike made under `ip netns exec` would be hidden."""
    name = f"tp{os.getpid()}{role}"
    with namespace(name):
        yield name


def make_router(router: Node) -> None:
    router.host.run(
        "sysctl --quiet net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 "
        "net.ipv4.conf.all.rp_filter=0 net.ipv4.conf.default.rp_filter=0"
    )


def give_addresses(end: Node, link: str, *addresses: str) -> None:
    """Frames leave with finished checksums, as on a wire."""
    script = [f"ethtool -K {link} tx off"]
    if any(":" in address for address in addresses):
        conf = f"net.ipv6.conf.{link}"
        script.append(f"sysctl --quiet {conf}.accept_dad=0 {conf}.disable_ipv6=0")
    script += [f"ip address add {address} dev {link}" for address in addresses]
    end.host.run("\n".join([*script, f"ip link set {link} up", "ip link set lo up"]))


def attach(host: Node, router: Node, *subnets: str) -> None:
    """Each subnet is its text up to the host's number. The router is 1, and the host 2."""
    router.host.run(f"ip link add hosts type veth peer eth0 netns {host.namespace}")
    give_addresses(router, "hosts", *(_address(subnet, 1) for subnet in subnets))
    settle_host(host, "eth0", *subnets)


def settle_host(host: Node, link: str, *subnets: str) -> None:
    give_addresses(host, link, *(_address(subnet, 2) for subnet in subnets))
    for subnet in subnets:
        host.host.run(f"ip route add default via {subnet}1")


def _address(subnet: str, number: int) -> str:
    return f"{subnet}{number}/{64 if ':' in subnet else 24}"


def cable(chassis: Node, port: str, far: Node, far_link: str) -> None:
    """A bridge joins it to the port's tap, which outlives the data plane."""
    chassis.host.run(
        f"ip link add {port}-switch up type bridge mcast_snooping 0\n"
        f"ip tuntap add {port}-tap mode tap multi_queue\n"
        f"ip link add {port} type veth peer {far_link} netns {far.namespace}\n"
        f"for link in {port} {port}-tap; do ip link set $link master {port}-switch up; done"
    )
