"""What is offered to a device: the addresses, the rules and the traffic of one case.

An IPv6 case is the IPv4 one, with each address put behind one 96-bit prefix.
"""

import random
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Address, IPv6Network
from typing import Literal

CLIENTS = IPv4Network("10.64.0.0/10")
SERVERS = IPv4Network("198.18.0.0/24")
POOL = IPv4Network("198.51.100.0/25")
OTHER_CLIENTS = IPv4Network("10.0.0.0/10")
OTHER_SERVERS = IPv4Network("198.19.0.0/16")
BRANCH_SERVERS = IPv4Network("172.16.0.0/16")  # One behind each tunnel.
PEERS = IPv4Network("100.64.0.0/16")
IPV6_PREFIX = IPv6Address("2001:2::")

SERVICE_PORT = 443
FORBIDDEN_PORT = 9
FIRST_SPI = 4096
OTHER_PORTS = (22, 25, 53, 80, 123, 389, 993)

# As the generator and the pipeline in memory have them.
SESSIONS_PER_CLIENT = 16
CLIENT_STRIDE = 1000003

Protocol = Literal["udp", "tcp"]


@dataclass(frozen=True)
class Side:
    """One of the two links. Its first address is the device's and its second the generator's."""

    name: str
    link: IPv4Network
    behind: IPv4Network
    device_mac: str
    generator_mac: str


SIDES = (
    Side("inside", IPv4Network("192.0.2.0/29"), CLIENTS, "02:54:50:00:00:01", "02:54:50:00:00:02"),
    Side("outside", IPv4Network("192.0.2.8/29"), SERVERS, "02:54:50:00:01:01", "02:54:50:00:01:02"),
)


@dataclass(frozen=True)
class Frames:
    """Sizes with the frame check sequence, sent in turn."""

    name: str
    sizes: tuple[int, ...]

    @classmethod
    def of(cls, size: int) -> "Frames":
        return cls(str(size), (size,))

    def line_rate(self, megabits: int) -> float:
        """Frames a second on one link, with the preamble and the gap between frames."""
        return megabits * 1e6 / 8 / (sum(self.sizes) / len(self.sizes) + 20)


IMIX = Frames("IMIX", (64, 594, 64, 64, 594, 64, 1518, 64, 594, 64, 594, 64))


@dataclass(frozen=True)
class Case:
    """The defaults are the headline case."""

    sessions: int = 900_000
    protocol: Protocol = "udp"
    ipv6: bool = False
    policies: int = 2502
    nat: bool = True
    express: bool = True
    logging: bool = False
    watched: int = 0  # So many of the last UDP sessions may be barred, and the generator sees when.
    tunnels: int = 0  # If there are any, the servers are behind them.

    @property
    def smallest_frames(self) -> Frames:
        """IPv6's longer header leaves no room in 64 bytes for the generator's marks."""
        return Frames.of({"udp": 78, "tcp": 82}[self.protocol] if self.ipv6 else 64)

    def network(self, network: IPv4Network) -> IPv4Network | IPv6Network:
        if not self.ipv6:
            return network
        return IPv6Network((int(IPV6_PREFIX) + int(network[0]), 96 + network.prefixlen))

    def clients(self, first_session: int = 0) -> set[int]:
        """The IPv4 addresses of the clients of that session and of all later ones."""
        numbers = range(
            first_session // SESSIONS_PER_CLIENT, -(-self.sessions // SESSIONS_PER_CLIENT)
        )
        first, count = int(CLIENTS[0]), CLIENTS.num_addresses
        return {first + number * CLIENT_STRIDE % count for number in numbers}

    def device_address(self, side: Side) -> str:
        link = self.network(side.link)
        return f"{link[1]}/{link.prefixlen}"

    def generator_address(self, side: Side) -> str:
        return str(self.network(side.link)[2])


@dataclass(frozen=True)
class Siege:
    """What is offered in each second."""

    open: float  # Frames of the open sessions.
    honest: float  # New connections.
    forged: float  # SYNs from random sources.
    repeats: int = 0  # How often an honest client sends its SYN again, a second apart.


@dataclass(frozen=True)
class Rule:
    source: IPv4Network
    destination: IPv4Network
    protocol: str
    first_port: int
    last_port: int
    permit: bool


def rules(count: int) -> list[Rule]:
    """Rules that each miss the traffic in just one respect, and then the two that permit it."""
    chance = random.Random(2544)
    return [_near_miss(chance) for _ in range(count - 2)] + [
        Rule(CLIENTS, SERVERS, protocol, SERVICE_PORT, SERVICE_PORT, permit=True)
        for protocol in ("tcp", "udp")
    ]


def _near_miss(chance: random.Random) -> Rule:
    def part_of(network: IPv4Network) -> IPv4Network:
        address = int(network[chance.randrange(network.num_addresses)])
        return IPv4Network((address, chance.randint(network.prefixlen + 2, 32)), strict=False)

    miss = chance.choice(("source", "destination", "service", "service"))
    first = last = SERVICE_PORT
    if miss == "service" and chance.random() < 0.5:
        first = last = chance.choice(OTHER_PORTS)
    elif miss == "service":
        first = chance.randrange(1024, 49152)
        last = first + chance.choice((0, 0, 15, 255))
    return Rule(
        part_of(OTHER_CLIENTS if miss == "source" else CLIENTS),
        part_of(OTHER_SERVERS if miss == "destination" else SERVERS),
        chance.choice(("tcp", "udp")),
        first,
        last,
        permit=chance.random() < 0.75,
    )
