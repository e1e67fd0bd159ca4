"""IP packets of either family, sound or not, and the file from which the generator plays them."""

import struct
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from socket import IPPROTO_FRAGMENT, IPPROTO_ICMP, IPPROTO_ICMPV6, IPPROTO_TCP, IPPROTO_UDP
from typing import NamedTuple

from ..workload import SIDES

TTL = 64
ETHER_TYPES = {4: b"\x08\x00", 6: b"\x86\xdd"}


class Segment(NamedTuple):
    protocol: int
    data: bytes


def _with_checksum(data: bytes, offset: int, pseudo_header: bytes = b"") -> bytes:
    """For an even length. A sum of 16-bit words with carries is a remainder by 0xFFFF."""
    checksum = 0xFFFF - int.from_bytes(pseudo_header + data) % 0xFFFF
    return data[:offset] + checksum.to_bytes(2) + data[offset + 2 :]


class Ends(NamedTuple):
    source: IPv4Address | IPv6Address
    destination: IPv4Address | IPv6Address

    @property
    def is_ipv6(self) -> bool:
        return self.source.version == 6

    def udp(self, source_port: int, port: int, length: int = 16) -> Segment:
        header = struct.pack("!4H", source_port, port, length, 0)
        return self._summed(IPPROTO_UDP, header.ljust(length, b"\0"), 6)

    def tcp(self, source_port: int, port: int, flags: int) -> Segment:
        header = struct.pack("!2H2I2B3H", source_port, port, 1, 0, 5 << 4, flags, 1024, 0, 0)
        return self._summed(IPPROTO_TCP, header, 16)

    def ping(self, identifier: int) -> Segment:
        if self.is_ipv6:
            return self._summed(IPPROTO_ICMPV6, struct.pack("!2B3H", 128, 0, 0, identifier, 1), 2)
        return Segment(
            IPPROTO_ICMP, _with_checksum(struct.pack("!2B3H", 8, 0, 0, identifier, 1), 2)
        )

    def packet(self, segment: Segment, options: bytes = b"", fragment: bytes = bytes(4)) -> bytes:
        """The options, and the identification and offset in `fragment`, are IPv4's."""
        protocol, data = segment
        if self.is_ipv6:
            return struct.pack("!IH2B", 6 << 28, len(data), protocol, TTL) + self._both() + data
        length = 20 + len(options)
        fixed = (0x40 | length // 4, length + len(data), fragment, TTL, protocol)
        return _with_checksum(struct.pack("!BxH4s2B2x", *fixed) + self._both() + options, 10) + data

    def fragment(self, piece: Segment, identification: int, offset: int, more: bool) -> bytes:
        if self.is_ipv6:
            header = struct.pack("!BxHI", piece.protocol, offset | more, identification)
            return self.packet(Segment(IPPROTO_FRAGMENT, header + piece.data))
        fields = struct.pack("!2H", identification, more << 13 | offset // 8)
        return self.packet(piece, fragment=fields)

    def _both(self) -> bytes:
        return self.source.packed + self.destination.packed

    def _summed(self, protocol: int, data: bytes, offset: int) -> Segment:
        pseudo_header = self._both() + struct.pack("!2H", protocol, len(data))
        return Segment(protocol, _with_checksum(data, offset, pseudo_header))


def behind_extension(kind: int, body: bytes, segment: Segment) -> Segment:
    """Puts an IPv6 extension header first. The body is what follows its length."""
    return Segment(kind, bytes([segment.protocol, len(body) // 8]) + body + segment.data)


def write_playback(path: Path, packets: Iterable[bytes]) -> None:
    """As frames from the inside, in the records of generator/playback.h."""
    macs = bytes.fromhex((SIDES[0].device_mac + SIDES[0].generator_mac).replace(":", ""))
    frames = (macs + ETHER_TYPES[packet[0] >> 4] + packet for packet in packets)
    path.write_bytes(b"".join(struct.pack("=2H", 0, len(frame)) + frame for frame in frames))
