import contextlib
import math
import os
import socket
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from .. import open_vswitch
from ..bench import Bench, Topic, tick
from ..devices import TURNPIKE, TurnpikeInstance, run_turnpike
from ..errors import DeviceFaultError, UnavailableError
from ..failover import probe
from ..failover.lab import SIDES, Node, wait_until
from ..namespaces import entered
from ..results import Figure, Row, Section, Table, Target
from ..testbed import Testbed, namespace, require_memif

MODES = {"lacp": "LACP", "active-backup": "Active/backup"}
TAPS = ["link0", "link1"]
VLAN = 10
ETH_P_ALL = 3
ETHER_TYPE, SOURCE_PORT, PAYLOAD = slice(12, 14), slice(34, 36), 42  # Less the tag.
MOST_LOSSES = 20
AFTERMATH = 0.2


def configuration(testbed: Testbed, mode: str) -> dict[str, Any]:
    devices = [f"net_tap{i},iface={tap}" for i, tap in enumerate(TAPS)]
    cpus = testbed.device_cpus[:1]
    interfaces: dict[str, Any] = {
        side: {"port": side, "zone": side, "addresses": [f"{subnet}.1/24"]}
        for side, (_, subnet) in SIDES.items()
    }
    interfaces["inside"]["vlan"] = VLAN
    return {
        "version": 1,
        "dataplane": {"max-sessions": 4096, "express-cpus": cpus, "slow-cpus": cpus},
        "ports": {
            "inside": {"bundle": {"mode": mode, "devices": devices}},
            "outside": {"device": f"net_tap{len(TAPS)},iface=outside", "mac": "02:00:00:00:01:01"},
        },
        "zones": {side: {} for side in SIDES},
        "interfaces": interfaces,
        "policies": [{"name": "outbound", "from": ["inside"], "action": "permit"}],
    }


@dataclass(frozen=True)
class Lab:
    client: Node
    server: Node
    rack: Node
    switch: open_vswitch.Switch
    turnpike: TurnpikeInstance

    def bundle(self) -> Any:
        return self.turnpike.ask("show", "ports")["ports"][0]["bundle"]

    def is_whole(self) -> bool:
        bundle = self.bundle()
        return bundle["working"] == len(TAPS) and (
            bundle["mode"] != "lacp" or self.switch.enabled_links("bundle") == len(TAPS)
        )

    def busiest_link(self) -> str:
        """The one on which Turnpike sends the probe."""
        before = self.bundle()["links"]
        time.sleep(AFTERMATH)
        sent = [
            new["sent"]["packets"] - old["sent"]["packets"]
            for old, new in zip(before, self.bundle()["links"], strict=True)
        ]
        return TAPS[sent.index(max(sent))]


class OntoLinks(probe.Direction):
    """Probes arrive when they appear on a link. The switch pauses after a loss, on every port."""

    def receive(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                frame, [(_, _, stamp)], _, (link, *_) = self.receiver.recvmsg(128, 64)
                is_ipv4, port = frame[ETHER_TYPE] == b"\x08\x00", frame[SOURCE_PORT]
                if link in TAPS and is_ipv4 and int.from_bytes(port, "big") == probe.PORT:
                    (number,) = probe.NUMBER.unpack_from(frame, PAYLOAD)
                    seconds, nanoseconds = probe.TIMESPEC.unpack(stamp)
                    self.arrived[number] = seconds + nanoseconds / 1e9


def listen_in(node: Node) -> socket.socket:
    with entered(node.namespace):
        listener = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL))
    listener.setsockopt(socket.SOL_SOCKET, probe.SO_TIMESTAMPNS, 1)
    listener.setblocking(False)
    return listener


def attach(rack: Node, side: str, node: Node) -> None:
    end, subnet = SIDES[side]
    rack.host.run(f"ip link add {end} up type veth peer eth0 netns {node.namespace}")
    node.host.run(
        f"ip address add {subnet}.2/24 dev eth0; ip link set eth0 up\n"
        f"ethtool --offload eth0 tx off; ip route add default via {subnet}.1"
    )


@contextlib.contextmanager
def running(testbed: Testbed, mode: str) -> Iterator[Lab]:
    if os.geteuid() != 0:
        raise UnavailableError("it needs root, to make network namespaces")
    with contextlib.ExitStack() as stack:
        names = [f"turnpike-bench-{os.getpid()}-{name}" for name in ("client", "server", "rack")]
        client, server, rack = (Node(name, stack.enter_context(namespace(name))) for name in names)
        switch = stack.enter_context(open_vswitch.running(rack.host))
        turnpike = stack.enter_context(
            run_turnpike(replace(testbed, device_host=rack.host), configuration(testbed, mode))
        )
        attach(rack, "inside", client)
        attach(rack, "outside", server)
        switch.add_port("client", f"tag={VLAN}")
        rack.host.run(
            "ip link add beyond up type bridge mcast_snooping 0\n"
            "for link in server outside; do ip link set $link master beyond; done"
        )
        wait_until(rack.forwards, "the bridge")
        if mode == "lacp":
            switch.add_bundle("bundle", TAPS)
        else:
            for tap in TAPS:
                switch.add_port(tap)
        lab = Lab(client, server, rack, switch, turnpike)
        wait_until(lab.is_whole, "the bundle to form")
        yield lab


def lose_link(lab: Lab, look: Callable[[float, float], list[probe.Outage]]) -> list[float]:
    """The gap on the way into the bundle's port, and that on the way out of it."""
    link = lab.busiest_link()
    since = time.time()
    lab.rack.host.run(f"ip link set {link} down")
    until = time.time() + AFTERMATH
    time.sleep(2 * AFTERMATH)
    wait_until(lambda: all(one.gap < math.inf for one in look(since, until)), "traffic to return")
    gaps = [one.gap for one in look(since, until)]
    lab.rack.host.run(f"ip link set {link} up")
    wait_until(lab.is_whole, "the link to return")
    tick()
    return gaps


def lose_links(lab: Lab, count: int) -> list[list[float]]:
    with (
        listen_in(lab.rack) as tap,
        probe.probing_each_way(lab.client, lab.server, lambda end, _: OntoLinks(end, tap)) as look,
    ):
        return [lose_link(lab, look) for _ in range(count)]


def rows(name: str, gaps: list[list[float]]) -> Iterator[Row]:
    received, sent = zip(*gaps, strict=True)
    for way, own, target in (("sent", sent, Target("≤", 10)), ("received", received, None)):
        median = Figure.duration(statistics.median(own), "ms", target)
        yield Row(f"{name}, {way}: median gap", {TURNPIKE.name: median})
        yield Row(f"{name}, {way}: worst gap", {TURNPIKE.name: Figure.duration(max(own), "ms")})


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    section = Section(
        "A bundle of two taps carries a VLAN to Open vSwitch. A probe crosses one UDP session each "
        "way every millisecond, and the link on which Turnpike sends it is taken down. A gap is "
        "the longest wait from sending a probe until it, or a later one, arrives, so it includes "
        "the time until the tap reports the loss. What Turnpike sends is timed as it appears on a "
        "link. For what it receives the switch chooses the link, so those gaps are mostly the "
        "switch's."
    )
    count = min(bench.failovers, MOST_LOSSES)
    found: list[Row] = []
    for mode, name in MODES.items():
        try:
            with running(bench.testbed, mode) as lab:
                found += rows(name, lose_links(lab, count))
        except DeviceFaultError as fault:
            section.faults.append(f"{TURNPIKE.name}, {name}: {fault}")
    section.tables.append(Table(f"{count} losses of a link", "Traffic", found))
    return section


TOPIC = Topic("the gap in traffic when a bundle loses a link", run)
