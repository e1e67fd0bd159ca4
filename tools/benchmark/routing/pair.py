"""conf/routed-pair.json with its FRR example, between two routers that speak BGP to both members.

                    ┌─ a ─┐
client ── inside ───┤ ║ ║ ├─── outside ── server
                    └─ b ─┘
"""

import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..failover import lab
from ..failover.lab import MEMBERS, Member, Node, wait_until
from ..testbed import Testbed
from . import frr, single, wiring
from .wiring import CLIENTS, SERVERS


@dataclass(frozen=True)
class Side:
    number: int
    port: str
    host: str
    own: str
    other: str

    def address_of(self, member: str) -> str:
        return f"10.0.{self.number}.{2 + MEMBERS[member]}"


SIDES = {
    "inside": Side(1, "lan", "client", CLIENTS, SERVERS),
    "outside": Side(2, "wan", "server", SERVERS, CLIENTS),
}

ROUTER = """router bgp 6501{side.number}
 no bgp ebgp-requires-policy
 neighbor pair peer-group
 neighbor pair remote-as 65001
 neighbor pair timers connect 1
 neighbor pair bfd
 neighbor pair bfd profile fast
 neighbor 10.0.{side.number}.3 peer-group pair
 neighbor 10.0.{side.number}.4 peer-group pair
 address-family ipv4 unicast
  network {side.own}
 exit-address-family
exit
"""


@dataclass
class Lab(lab.Lab):
    nodes: dict[str, Node] = field(default_factory=dict)
    frrs: dict[str, frr.Frr] = field(default_factory=dict)  # By member.

    def name_of(self, member: Member) -> str:
        return next(name for name in MEMBERS if self.nodes[name] == member.node)

    def gateways(self, name: str) -> list[str]:
        """Those by which the router on that side reaches the other."""
        routes = json.loads(self.nodes[name].host.run(f"ip -json route show {SIDES[name].other}"))
        return [hop["gateway"] for route in routes for hop in route.get("nexthops", [route])]

    def _is_routed(self) -> bool:
        return self._is_settled() and all(
            self.gateways(name) == [side.address_of(self.name_of(self.master))]
            and all(single.learned(one.turnpike, side.own) for one in (self.master, self.standby))
            for name, side in SIDES.items()
        )

    def settle(self) -> None:
        super().settle()
        wait_until(self._is_routed, "both members to have the routes, and the master the traffic")


def _wire(made: dict[str, Node], name: str, side: Side) -> None:
    switch, router = made["switch"], made[name]
    wiring.make_router(router)
    wiring.attach(made[side.host], router, side.own.removesuffix("0/24"))
    switch.host.run(
        f"ip link add {name}-switch up type bridge mcast_snooping 0\n"
        f"ip link add {name} up master {name}-switch type veth peer pair netns {router.namespace}"
    )
    wiring.give_addresses(router, "pair", f"10.0.{side.number}.2/29")
    for member in MEMBERS:
        wiring.cable(made[member], side.port, switch, f"{name}-{member}")
        switch.host.run(f"ip link set {name}-{member} master {name}-switch up")


def _configuration(testbed: Testbed, namespaces: dict[str, str]) -> dict[str, Any]:
    configuration, usual = wiring.example("routed-pair.json"), lab.tap_configuration(testbed)
    members = configuration["cluster"]["members"]
    for name, keys in members.items():
        keys.update(usual["cluster"]["members"][name], host={"namespaces": namespaces[name]})
    configuration["cluster"] |= usual["cluster"] | {"members": members}
    return configuration


@contextlib.contextmanager
def following_role(member: Member, own: frr.Frr) -> Iterator[None]:
    environment = {
        "PATH": f"{member.turnpike.testbed.build}:{os.environ['PATH']}",
        "STATE_DIR": f"{member.turnpike.folder}/state",
    }
    command = [f"{wiring.EXAMPLES}/frr/follow-role", *own.vtysh_options]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, start_new_session=True
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def running(testbed: Testbed, bfd_ms: int) -> Iterator[Lab]:
    with contextlib.ExitStack() as stack:
        made = stack.enter_context(lab.nodes("client", "server", "switch", *SIDES))
        for name, side in SIDES.items():
            _wire(made, name, side)
            theirs = wiring.BFD.format(bfd_ms) + ROUTER.format(side=side)
            stack.enter_context(frr.running(made[name].namespace, theirs))
        namespaces = {name: stack.enter_context(wiring.router_namespace(name)) for name in MEMBERS}
        configuration = _configuration(testbed, namespaces)
        members, frrs = {}, {}
        for name in MEMBERS:
            members[name] = stack.enter_context(lab.member(testbed, made[name], configuration))
            ours = wiring.frr_example("pair.conf")
            frrs[name] = stack.enter_context(frr.running(namespaces[name], ours))
            stack.enter_context(following_role(members[name], frrs[name]))
        ends = made["client"], made["server"], made["switch"]
        pair = Lab(*ends, members["a"], members["b"], nodes=made, frrs=frrs)
        pair.settle()
        pair.surprises = 0
        yield pair
