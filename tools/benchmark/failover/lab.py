"""Two members, a client and a server, each in a network namespace, around two Linux bridges.

    client ─── inside ─┬─ a ─┬─ outside ─── server
                       │ ║ ║ │
                       └─ b ─┘

In a member's namespace, a bridge joins each cable to a tap that outlives its data planes.
"""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

from ..devices import TurnpikeInstance, run_turnpike
from ..errors import BenchError, DeviceFaultError, UnavailableError
from ..hosts import Host
from ..testbed import Testbed, namespace

PATIENCE = 60
MEMBERS = {"a": 1, "b": 2}
PATHS = (1, 2)
# By side: the host on it, and the subnet in which the firewall is 1 and that host is 2.
SIDES = {"inside": ("client", "198.18.0"), "outside": ("server", "203.0.113")}
SERVER = "203.0.113.2"


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise DeviceFaultError(f"gave up waiting for {what}")
        time.sleep(0.02)


def cluster_section() -> dict[str, Any]:
    members = {
        name: {"id": number, "addresses": [f"169.254.{path}.{number}" for path in PATHS]}
        for name, number in MEMBERS.items()
    }
    return {"name": "bench", "key": "a key for the benchmark alone", "members": members}


def tap_configuration(testbed: Testbed) -> dict[str, Any]:
    cluster = cluster_section()
    for name, cpus in zip(MEMBERS, (testbed.device_cpus, testbed.generator_cpus), strict=True):
        cluster["members"][name]["dataplane"] = {"express-cpus": cpus[:1], "slow-cpus": cpus[:1]}
    return {
        "version": 1,
        "cluster": cluster,
        "dataplane": {"max-sessions": 16384},
        "ports": {side: {"device": f"net_tap{i},iface={side}-tap"} for i, side in enumerate(SIDES)},
        "zones": {side: {} for side in SIDES},
        "interfaces": {
            side: {"port": side, "zone": side, "addresses": [f"{subnet}.1/24"]}
            for side, (_, subnet) in SIDES.items()
        },
        "policies": [{"name": "outbound", "from": ["inside"], "action": "permit"}],
        "nat": {"source": [{"name": "hide", "to": ["outside"], "translate": "interface"}]},
    }


@dataclass(frozen=True)
class Node:
    namespace: str
    host: Host

    def forwards(self) -> bool:
        """A bridge takes up to a second to notice a carrier."""
        ports = json.loads(self.host.run("ip -json -details link show type bridge_slave"))
        return all(
            port["linkinfo"]["info_slave_data"]["state"] == "forwarding" for port in ports if port
        )

    def pids(self) -> list[int]:
        return [int(pid) for pid in Host().run(f"ip netns pids {self.namespace}").split()]


class Ends(Protocol):
    """Of any lab. The server has the address SERVER."""

    @property
    def client(self) -> Node: ...

    @property
    def server(self) -> Node: ...


@dataclass(frozen=True)
class Member:
    node: Node
    turnpike: TurnpikeInstance

    def cluster(self) -> Any:
        """None while its data plane is away."""
        with contextlib.suppress(BenchError):
            return self.turnpike.ask("show", "cluster")
        return None

    def is_ready_as(self, role: str) -> bool:
        cluster = self.cluster()
        return bool(
            cluster
            and cluster["role"] == role
            and cluster["replication"]["in-step"]
            and not any(member["faults"] for member in cluster["members"])
        )


@contextlib.contextmanager
def nodes(*names: str) -> Iterator[dict[str, Node]]:
    """The members' nodes, joined by both paths, and further ones with these names."""
    if os.geteuid() != 0:
        raise UnavailableError("it needs root, to make network namespaces")
    with contextlib.ExitStack() as stack:
        made = {}
        for name in (*MEMBERS, *names):
            whole = f"turnpike-bench-{os.getpid()}-{name}"
            made[name] = Node(whole, stack.enter_context(namespace(whole)))
        for path in PATHS:
            link = f"path{path}"
            made["a"].host.run(
                f"ip link add {link} type veth peer {link} netns {made['b'].namespace}"
            )
            for name, number in MEMBERS.items():
                made[name].host.run(
                    f"ip address add 169.254.{path}.{number}/24 dev {link}; ip link set {link} up"
                )
        yield made


@contextlib.contextmanager
def member(
    testbed: Testbed, node: Node, configuration: dict[str, Any], launcher: tuple[str, ...] = ()
) -> Iterator[Member]:
    with run_turnpike(replace(testbed, device_host=node.host), configuration, launcher) as turnpike:
        yield Member(node, turnpike)


def _wire(made: dict[str, Node], side: str) -> None:
    end, subnet = SIDES[side]
    bridge = f"ip link add {side}-switch up type bridge mcast_snooping 0"
    made["switch"].host.run(bridge)
    for name in (end, *MEMBERS):
        made["switch"].host.run(
            f"ip link add {side}-{name} up master {side}-switch "
            f"type veth peer {side} netns {made[name].namespace}"
        )
    for name in MEMBERS:
        made[name].host.run(
            f"{bridge}; ip tuntap add {side}-tap mode tap multi_queue\n"
            f"for link in {side} {side}-tap; do ip link set $link master {side}-switch up; done"
        )
    made[end].host.run(
        f"ip address add {subnet}.2/24 dev {side}; ip link set {side} up\n"
        f"ip route add default via {subnet}.1"
    )


@dataclass
class Lab:
    client: Node
    server: Node
    switch: Node
    master: Member
    standby: Member
    surprises: int = 0  # Changes of role that we did not cause, as after a pause of the machine.

    def _is_settled(self) -> bool:
        if self.standby.is_ready_as("master"):
            self.swap()
            self.surprises += 1
        return self.standby.is_ready_as("standby") and self.master.is_ready_as("master")

    def settle(self) -> None:
        """Waits until the next failover can begin."""
        for node in (self.switch, self.master.node, self.standby.node):
            wait_until(node.forwards, "the bridges")
        wait_until(self._is_settled, "a master and a standby that is in step")

    def swap(self) -> None:
        self.master, self.standby = self.standby, self.master


@contextlib.contextmanager
def running(testbed: Testbed) -> Iterator[Lab]:
    with nodes("client", "server", "switch") as made:
        for side in SIDES:
            _wire(made, side)
        configuration = tap_configuration(testbed)
        with (
            member(testbed, made["a"], configuration) as a,
            member(testbed, made["b"], configuration) as b,
        ):
            lab = Lab(made["client"], made["server"], made["switch"], a, b)
            lab.settle()
            lab.surprises = 0
            yield lab
