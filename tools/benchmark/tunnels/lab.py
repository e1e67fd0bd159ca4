"""Sites around one switch. The gateway of each is Turnpike, a pair of them, or strongSwan.

client ── home ──┬── lyon ── server
                 └── a NAT ── porto ── a third host
"""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..devices import TurnpikeInstance
from ..errors import BenchError
from ..failover import lab as failover
from ..failover.lab import Member, Node, wait_until
from ..routing import wiring
from ..testbed import Testbed
from . import strongswan
from .sites import HOME, LYON, SIDES, Keys, Site
from .strongswan import Settings, Strongswan

LOG = "output.log"  # In Turnpike's folder: all that it has printed.
KEEPING_LOG = ("bash", "-c", f'exec "$@" > >(tee {LOG}) 2>&1', "turnpike")

PRIVATE_SUBNET = "172.16.0."
BEHIND_NAT = f"{PRIVATE_SUBNET}2"
NAT_PORTS = range(40000, 41000)
NAT = f"""table ip nat {{
    chain out {{
        type nat hook postrouting priority srcnat
        oifname outside meta l4proto udp masquerade to :{NAT_PORTS[0]}-{NAT_PORTS[-1]}
    }}
}}"""
# What reaches a site's hosts has therefore come through a tunnel.
GUARD = """table inet guard {{
    counter clear {{}}
    chain in {{
        type filter hook prerouting priority raw
        iifname {{ inside, ipsec0, lo }} accept
        ip daddr {site_v4} counter name clear drop
        ip6 daddr {site_v6} counter name clear drop
    }}
}}"""


def load_rules(node: Node, ruleset: str) -> None:
    node.host.run(f"nft --file - <<'END'\n{ruleset}\nEND")


def counted(node: Node, table: str, counter: str) -> int:
    listing = json.loads(node.host.run(f"nft --json list counter inet {table} {counter}"))
    return int(listing["nftables"][-1]["counter"]["packets"])


def shown(turnpike: TurnpikeInstance, site: Site) -> Any:
    """The tunnel to that site, with its SAs."""
    return turnpike.ask("show", "tunnels", site.name)["tunnels"][0]


def has_own_keys(turnpike: TurnpikeInstance, site: Site) -> bool:
    """Whether it sends with keys of its present IKE, and not with those of a predecessor."""
    sending = [sa for sa in shown(turnpike, site)["associations"] if sa["direction"] == "outbound"]
    return not all(sa["inherited"] for sa in sending)


@dataclass(frozen=True)
class Gateway:
    node: Node
    strongswan: Strongswan

    def seen_in_the_clear(self) -> int:
        """Packets for its site that came outside any tunnel."""
        return counted(self.node, "guard", "clear")


@dataclass
class Lab:
    """What is added to it lasts as long as it does."""

    testbed: Testbed
    switch: Node
    _stack: contextlib.ExitStack
    hosts: dict[Site, Node] = field(default_factory=dict)

    @property
    def client(self) -> Node:
        return self.hosts[HOME]

    @property
    def server(self) -> Node:
        return self.hosts[LYON]

    def add_turnpike(self, site: Site, configuration: Keys) -> Member:
        self._add_site(site)
        member = self._add_member(site, site.name, self._add_node(site.name), configuration)
        wait_until(lambda: member.node.forwards() and self.switch.forwards(), "the bridges")
        return member

    def add_pair(self, site: Site, configuration: Keys) -> failover.Lab:
        self._add_site(site)
        usual = failover.tap_configuration(self.testbed)
        configuration = configuration | {key: usual[key] for key in ("cluster", "ports")}
        nodes = self._stack.enter_context(failover.nodes())
        a, b = (self._add_member(site, name, node, configuration) for name, node in nodes.items())
        pair = failover.Lab(self.client, self.server, self.switch, a, b)
        pair.settle()
        pair.surprises = 0
        return pair

    def add_strongswan(
        self, site: Site, options: Settings | None = None, behind_nat: bool = False
    ) -> Gateway:
        self._add_site(site)
        node = self._add_node(site.name)
        wiring.make_router(node)
        node.host.run("sysctl --quiet net.ipv6.conf.default.disable_ipv6=0")  # For its tun device.
        self._plug(node, site, "inside")
        if behind_nat:
            nat = self._add_node(f"{site.name}-nat")
            wiring.make_router(nat)
            wiring.attach(node, nat, PRIVATE_SUBNET)
            load_rules(nat, NAT)
            self._plug(nat, site, "outside")
        else:
            self._plug(node, site, "outside")
        load_rules(node, GUARD.format(site_v4=site.prefix(4), site_v6=site.prefix(6)))
        return Gateway(node, self._stack.enter_context(strongswan.running(node.namespace, options)))

    def answers(self, site: Site, address: str, seconds: float = 0.3) -> bool:
        """Whether a ping from the site's host is answered."""
        try:
            self.hosts[site].host.run(f"ping -n -c 1 -W {seconds} {address}")
        except BenchError:
            return False
        return True

    def _add_node(self, name: str) -> Node:
        return self._stack.enter_context(wiring.node(name))

    def _add_site(self, site: Site) -> None:
        host = self.hosts[site] = self._add_node(f"{site.name}-host")
        self.switch.host.run(
            f"ip link add {site.name} up type bridge mcast_snooping 0\n"
            f"ip link add {site.name}-host up master {site.name} "
            f"type veth peer eth0 netns {host.namespace}"
        )
        wiring.settle_host(host, "eth0", *site.subnets)

    def _connect(self, link: str, site: Site, side: str) -> None:
        bridge = site.name if side == "inside" else "internet"
        self.switch.host.run(f"ip link set {link} master {bridge} up")

    def _plug(self, node: Node, site: Site, side: str) -> None:
        link = f"{site.name}-{side}"
        node.host.run(f"ip link add {side} type veth peer {link} netns {self.switch.namespace}")
        self._connect(link, site, side)
        wiring.give_addresses(node, side, *site.gateway_addresses(side))

    def _add_member(self, site: Site, name: str, node: Node, configuration: Keys) -> Member:
        for side in SIDES:
            wiring.cable(node, side, self.switch, f"{name}-{side}")
            self._connect(f"{name}-{side}", site, side)
        member = failover.member(self.testbed, node, configuration, KEEPING_LOG)
        return self._stack.enter_context(member)


@contextlib.contextmanager
def running(testbed: Testbed) -> Iterator[Lab]:
    with wiring.node("switch") as switch, contextlib.ExitStack() as stack:
        switch.host.run("ip link add internet up type bridge mcast_snooping 0")
        yield Lab(testbed, switch, stack)
