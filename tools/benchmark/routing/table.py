"""A full table, written into a namespace as zebra would: a netlink message each, in batches."""

import contextlib
import os
import socket
import struct
from ipaddress import IPv4Address

from ..errors import BenchError
from ..namespaces import entered

FIRST = int(IPv4Address("16.0.0.0"))
STRIDE = 11 * 256  # A million of them end below the addresses that the labs use.
BATCH = 500

RTM_NEWROUTE, REQUEST_TO_CREATE = 24, 0x401
MAIN_TABLE, PROTOCOL_BGP, UNICAST = 254, 186, 1
RTA_DST, RTA_GATEWAY = 1, 5
MESSAGE = struct.Struct("=IHH8x BBxxBBxB4x HH4s HH4s")
FAILURE = struct.Struct("=16xi")


def batches(count: int, gateway: str) -> list[bytes]:
    """Of /24 routes."""
    header = (MESSAGE.size, RTM_NEWROUTE, REQUEST_TO_CREATE)
    route = (socket.AF_INET, 24, MAIN_TABLE, PROTOCOL_BGP, UNICAST)
    via = (8, RTA_GATEWAY, IPv4Address(gateway).packed)

    def message(number: int) -> bytes:
        destination = (FIRST + number * STRIDE).to_bytes(4, "big")
        return MESSAGE.pack(*header, *route, 8, RTA_DST, destination, *via)

    return [
        b"".join(map(message, range(first, min(first + BATCH, count))))
        for first in range(0, count, BATCH)
    ]


def write(namespace: str, routes: list[bytes]) -> None:
    with entered(namespace):
        kernel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
    with kernel:
        for batch in routes:
            kernel.send(batch)
            with contextlib.suppress(BlockingIOError):
                (failure,) = FAILURE.unpack(kernel.recv(FAILURE.size, socket.MSG_DONTWAIT))
                raise BenchError(f"the kernel refuses a route: {os.strerror(-failure)}")
