"""Traffic for every screen but `syn-flood`, and for the places where packets are made to wait."""

import random
from collections.abc import Iterator
from ipaddress import IPv4Network
from socket import IPPROTO_DSTOPTS, IPPROTO_ROUTING

from ..workload import CLIENTS, OTHER_CLIENTS, SERVERS, SERVICE_PORT, SIDES, Case
from .packets import Ends, Segment, behind_extension

FLOOD = 400  # Packets of each kind that a threshold counts.
ORPHANS = 600  # Of each family. Together they are more datagrams than reassembly holds.
ODDITIES = 20

SYN, FIN = 0x02, 0x01
LOOSE_SOURCE_ROUTE = bytes([131, 7, 4, 192, 0, 2, 1, 0])
RECORD_ROUTE = bytes([7, 7, 4, 0, 0, 0, 0, 0])
TYPE_0_ROUTE = bytes([0, 1]) + bytes(20)
PADDING = bytes([1, 4, 0, 0, 0, 0])


class Attacker:
    """Of one family. No two calls give the same packets."""

    def __init__(self, chance: random.Random, ipv6: bool) -> None:
        self._chance = chance
        self._case = Case(ipv6=ipv6)

    def everything(self) -> Iterator[bytes]:
        yield from self.floods()
        yield from self.scans()
        for _ in range(ODDITIES):
            yield from self.oddities()
            yield from self.fragments()
        yield from self.orphans()

    def floods(self) -> Iterator[bytes]:
        """On one host: new flows from anywhere, and one flow that goes express."""
        one = self._ends()
        for _ in range(FLOOD):
            any_source = self._ends()._replace(destination=one.destination)
            yield self._datagram(any_source)
            yield any_source.packet(any_source.ping(self._port()))
            yield one.packet(one.udp(SERVICE_PORT, SERVICE_PORT))

    def scans(self) -> Iterator[bytes]:
        """Of ports and of hosts, and one source with many sessions to one service."""
        scanner, sweeper, hog = self._ends(), self._ends(), self._ends()
        for _ in range(FLOOD):
            yield scanner.packet(scanner.udp(self._port(), self._port()))
            yield self._datagram(self._ends()._replace(source=sweeper.source))
            yield hog.packet(hog.tcp(self._port(), SERVICE_PORT, SYN))

    def oddities(self) -> Iterator[bytes]:
        ends = self._ends()
        land = Ends(ends.source, ends.source)
        absent_neighbor = self._case.network(SIDES[1].link)[self._chance.randrange(3, 7)]
        yield self._datagram(self._ends(OTHER_CLIENTS))
        yield self._datagram(ends._replace(destination=absent_neighbor))
        yield land.packet(land.tcp(SERVICE_PORT, SERVICE_PORT, SYN))
        yield ends.packet(ends.tcp(self._port(), SERVICE_PORT, SYN | FIN))
        segment = ends.udp(self._port(), SERVICE_PORT)
        if not ends.is_ipv6:
            yield from (ends.packet(segment, one) for one in (LOOSE_SOURCE_ROUTE, RECORD_ROUTE))
            return
        yield ends.packet(behind_extension(IPPROTO_ROUTING, TYPE_0_ROUTE, segment))
        for _ in range(self._chance.randrange(1, 10)):
            segment = behind_extension(IPPROTO_DSTOPTS, PADDING, segment)
        yield ends.packet(segment)

    def fragments(self) -> Iterator[bytes]:
        """A whole datagram, one whose parts overlap, and one that ends past 65,535 bytes."""
        for second_offset in (1000, 992, 65528):
            yield from self._halves(second_offset)

    def orphans(self) -> Iterator[bytes]:
        return (self._chance.choice(self._halves(1000)) for _ in range(ORPHANS))

    def _halves(self, second_offset: int) -> list[bytes]:
        ends, number = self._ends(), self._port()
        protocol, data = ends.udp(self._port(), SERVICE_PORT, length=2000)
        return [
            ends.fragment(Segment(protocol, data[:1000]), number, 0, more=True),
            ends.fragment(Segment(protocol, data[1000:]), number, second_offset, more=False),
        ]

    def _datagram(self, ends: Ends) -> bytes:
        return ends.packet(ends.udp(self._port(), SERVICE_PORT))

    def _ends(self, sources: IPv4Network = CLIENTS) -> Ends:
        networks = map(self._case.network, (sources, SERVERS))
        return Ends(*(one[self._chance.randrange(one.num_addresses)] for one in networks))

    def _port(self) -> int:
        return self._chance.randrange(1024, 65536)
