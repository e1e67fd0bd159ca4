"""conf/routed.json with one of its FRR examples, and a second FRR at the end of both paths.

                   ┌─ core1 ─┐
client ── Turnpike ┤         ├ router ── server
                   └─ core2 ─┘
"""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..devices import TurnpikeInstance
from ..failover.lab import Node, member, wait_until
from ..testbed import Testbed
from . import frr, wiring
from .wiring import CLIENTS, SERVERS

PROTOCOLS = {"ospf": "OSPF", "bgp": "BGP"}
PORTS = {"core1": "primary", "core2": "backup"}
BFD_SESSIONS = 4  # One for each path and family.

OSPF_LINK = """interface core{number}
 ip ospf area 0
 ip ospf cost {number}0
 ip ospf network point-to-point
 ip ospf hello-interval 1
 ip ospf dead-interval 10
 ip ospf bfd
 ip ospf bfd profile fast
 ipv6 ospf6 area 0
 ipv6 ospf6 cost {number}0
 ipv6 ospf6 network point-to-point
 ipv6 ospf6 hello-interval 1
 ipv6 ospf6 dead-interval 10
 ipv6 ospf6 bfd profile fast
exit
"""
OSPF = """interface hosts
 ip ospf area 0
 ip ospf passive
 ipv6 ospf6 area 0
 ipv6 ospf6 passive
exit
router ospf
 ospf router-id 10.0.1.2
 timers throttle spf 0 20 1000
 timers throttle lsa all 0
 timers lsa min-arrival 0
exit
router ospf6
 ospf6 router-id 10.0.1.2
 timers throttle spf 0 20 1000
 timers lsa min-arrival 0
exit
"""
BGP = f"""router bgp 65002
 bgp router-id 10.0.1.2
 no bgp ebgp-requires-policy
 no bgp default ipv4-unicast
 neighbor wall peer-group
 neighbor wall remote-as 65001
 neighbor wall timers connect 1
 neighbor wall bfd
 neighbor wall bfd profile fast
 neighbor 10.0.1.1 peer-group wall
 neighbor 10.0.2.1 peer-group wall
 neighbor 2001:db8:1::1 peer-group wall
 neighbor 2001:db8:2::1 peer-group wall
 address-family ipv4 unicast
  network {SERVERS}
  neighbor 10.0.1.1 activate
  neighbor 10.0.2.1 activate
 exit-address-family
 address-family ipv6 unicast
  network 2001:db8:b::/64
  neighbor 2001:db8:1::1 activate
  neighbor 2001:db8:2::1 activate
 exit-address-family
exit
"""
ROUTERS = {"ospf": OSPF_LINK.format(number=1) + OSPF_LINK.format(number=2) + OSPF, "bgp": BGP}


def learned(turnpike: TurnpikeInstance, prefix: str) -> list[Any]:
    routes = turnpike.ask("show", "routes")["routes"]
    return [route for route in routes if route["prefix"] == prefix]


@dataclass(frozen=True)
class Lab:
    client: Node
    server: Node
    router: Node
    chassis: Node
    turnpike: TurnpikeInstance
    frr: frr.Frr

    def links_in_use(self, servers: str = SERVERS, clients: str = CLIENTS) -> list[list[str]]:
        """Turnpike's towards the server, and the router's towards the client."""
        routes = learned(self.turnpike, servers)
        family = "-6" if ":" in clients else "-4"
        back = json.loads(self.router.host.run(f"ip -json {family} route show {clients}"))
        return [
            [via["interface"] for route in routes for via in route["via"]],
            [route.get("dev") for route in back],
        ]

    def await_path(self, link: str, *prefixes: str) -> None:
        wait_until(lambda: self.links_in_use(*prefixes) == [[link], [link]], f"routes over {link}")

    def settle(self) -> None:
        """Waits until BFD watches both paths, and the primary one is in use."""

        def watches_all() -> bool:
            peers = json.loads(self.frr.vtysh("show bfd peers json"))
            return [peer["status"] for peer in peers].count("up") == BFD_SESSIONS

        self.await_path("core1")
        wait_until(watches_all, "BFD")
        self.await_path("core1")

    @contextlib.contextmanager
    def cut(self, link: str) -> Iterator[None]:
        """In the middle, so that both ends keep their carrier."""
        port = PORTS[link]
        self.chassis.host.run(f"ip link set {port} nomaster")
        try:
            yield
        finally:
            self.chassis.host.run(f"ip link set {port} master {port}-switch")


def _wire(client: Node, server: Node, router: Node, chassis: Node) -> None:
    wiring.make_router(router)
    wiring.attach(server, router, "203.0.113.", "2001:db8:b::")
    wiring.cable(chassis, "lan", client, "eth0")
    wiring.settle_host(client, "eth0", "198.18.0.", "2001:db8:a::")
    for number, (link, port) in enumerate(PORTS.items(), 1):
        wiring.cable(chassis, port, router, link)
        wiring.give_addresses(router, link, f"10.0.{number}.2/29", f"2001:db8:{number}::2/64")


@contextlib.contextmanager
def running(testbed: Testbed, protocol: str, bfd_ms: int) -> Iterator[Lab]:
    """Yields as soon as Turnpike's FRR has its configuration."""
    with contextlib.ExitStack() as stack:
        client, server, router, chassis = (
            stack.enter_context(wiring.node(role))
            for role in ("client", "server", "router", "chassis")
        )
        _wire(client, server, router, chassis)
        name = stack.enter_context(wiring.router_namespace("r"))
        configuration = wiring.example("routed.json") | {"host": {"namespaces": name}}
        turnpike = stack.enter_context(member(testbed, chassis, configuration)).turnpike
        theirs = wiring.BFD.format(bfd_ms) + ROUTERS[protocol]
        stack.enter_context(frr.running(router.namespace, theirs))
        wait_until(chassis.forwards, "the bridges")
        own = stack.enter_context(frr.running(name, wiring.frr_example(f"{protocol}.conf")))
        yield Lab(client, server, router, chassis, turnpike, own)
