"""Turnpike with screens and a feed, and a list of addresses to fill the feed with."""

import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from ipaddress import IPv6Network
from pathlib import Path
from socket import inet_ntoa
from typing import Any

from .devices import Turnpike
from .testbed import Testbed
from .workload import CLIENTS, POOL, SERVERS, SIDES, Case

FEED = "threats"
FEED_ENTRIES = 1_000_000
FEED_POLICIES = {"source": "from-threats", "destination": "to-threats"}

# Each is some times what the benchmark's own traffic comes to on one core.
THRESHOLDS = {
    "syn-flood": 5_000_000,
    "udp-flood": 500_000,
    "icmp-flood": 1000,
    "port-scan": 100,
    "address-sweep": 100,
    "source-sessions": 1000,
    "destination-sessions": 50_000,
    "header-chain": 4,
}
PLAIN_SCREENS = ("spoofing", "land", "bad-fragments", "tcp-flags", "source-route", "ip-options")


def every_screen(thresholds: Mapping[str, int], action: str = "drop") -> dict[str, Any]:
    counting = {name: {"threshold": most, "action": action} for name, most in thresholds.items()}
    return counting | dict.fromkeys(PLAIN_SCREENS, action)


@dataclass(eq=False)
class Defended(Turnpike):
    """The feed is always declared, so that it keeps its entries while no policy names it."""

    screens: Mapping[str, Any] = field(default_factory=dict)  # Of both zones.
    denies_feed: bool = False
    feed_file: Path | None = None
    spare_sessions: int = 0

    def configuration(self, testbed: Testbed, case: Case) -> dict[str, Any]:
        configuration = super().configuration(testbed, case)
        configuration["feeds"] = {FEED: {"file": str(self.feed_file)} if self.feed_file else {}}
        configuration["dataplane"]["max-sessions"] += self.spare_sessions
        if self.screens:
            configuration["zones"] = {side.name: {"screens": self.screens} for side in SIDES}
        if self.denies_feed:
            configuration["policies"][:0] = [
                {"name": name, end: [f"feed/{FEED}"], "action": "deny"}
                for end, name in FEED_POLICIES.items()
            ]
        return configuration


def host_text(address: int) -> str:
    return inet_ntoa(address.to_bytes(4))


def write_feed(
    path: Path, count: int, case: Case, hosts: Iterable[int] = (), seed: int = 5
) -> None:
    """In no order: these hosts, and then entries that cover none of the case's addresses."""
    chance = random.Random(seed)
    entries = set(map(host_text, hosts))
    strangers = _strangers(chance, case.clients())
    while len(entries) < count:
        entries.add(next(strangers))
    lines = sorted(entries)
    chance.shuffle(lines)
    path.write_text("\n".join(lines) + "\n")


def _strangers(chance: random.Random, clients: set[int]) -> Iterator[str]:
    """A tenth lie between the clients, or their lookups would all take one way, always in cache."""
    taken = {int(net[0]) >> 24 for net in (CLIENTS, SERVERS, POOL, *(side.link for side in SIDES))}
    octets = [octet for octet in range(1, 224) if octet not in {127, *taken}]
    first_client, client_count = int(CLIENTS[0]), CLIENTS.num_addresses
    while True:
        kind, address = chance.randrange(100), chance.choice(octets) << 24 | chance.getrandbits(24)
        if kind < 80:
            yield host_text(address)
        elif kind < 88:
            yield f"{host_text(address & ~0xFF)}/24"
        elif kind < 90:
            yield str(IPv6Network(((0x2A << 56 | chance.getrandbits(56)) << 64, 64)))
        elif (neighbor := first_client + chance.randrange(client_count)) not in clients:
            yield host_text(neighbor)
