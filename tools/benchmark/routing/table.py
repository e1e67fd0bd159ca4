"""A full table, written into a namespace as a routing daemon would."""

from collections.abc import Iterator
from ipaddress import IPv4Address

FIRST = int(IPv4Address("16.0.0.0"))
STRIDE = 11 * 256  # A million of them end below the addresses that the labs use.


def commands(count: int, gateway: str) -> Iterator[str]:
    """For `ip -batch`."""
    for number in range(count):
        yield f"route add {IPv4Address(FIRST + number * STRIDE)}/24 via {gateway} proto bgp\n"
