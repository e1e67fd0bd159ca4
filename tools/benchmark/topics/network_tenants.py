import contextlib
import os
import socket
import statistics
import struct
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .. import footprint
from ..bench import Bench, Topic, tick
from ..devices import TURNPIKE, TurnpikeInstance, run_turnpike
from ..errors import UnavailableError
from ..namespaces import entered
from ..results import Figure, Row, Section, Table, Target
from ..testbed import namespace, require_memif

TENANTS, VLANS_EACH, POLICIES_EACH = 250, 4, 20
TAP = "trunk-tap"
FIREWALL_MAC, HOST_MAC = "02:00:00:00:00:01", "02:00:00:00:00:02"
ETH_P_ALL, SOL_PACKET, PACKET_AUXDATA = 3, 263, 8
PATIENCE = 5
MOST_SILENT_VLANS = 5


def vlan_of(tenant: int, side: int) -> int:
    return 1 + tenant * VLANS_EACH + side % VLANS_EACH


def address(side: int, host: int) -> str:
    return f"10.0.{side % VLANS_EACH}.{host}"


def tenant_section(tenant: int) -> dict[str, Any]:
    sides = {f"side{side}": side for side in range(VLANS_EACH)}
    denials = [
        {"name": f"rule-{number}", "service": [f"tcp/{1000 + number}"], "action": "deny"}
        for number in range(1, POLICIES_EACH)
    ]
    interfaces = {
        name: {
            "port": "trunk",
            "vlan": vlan_of(tenant, side),
            "zone": name,
            "addresses": [f"{address(side, 1)}/24"],
        }
        for name, side in sides.items()
    }
    return {
        "ports": {"trunk": [vlan_of(tenant, side) for side in sides.values()]},
        "quota": {"sessions": 100},
        "config": {
            "zones": {name: {} for name in sides},
            "interfaces": interfaces,
            "neighbors": [
                {"interface": name, "address": address(side, 2), "mac": HOST_MAC}
                for name, side in sides.items()
            ],
            "policies": [*denials, {"name": "rest", "action": "permit"}],
        },
    }


def configuration(tenants: int) -> dict[str, Any]:
    return {
        "version": 1,
        "dataplane": {"max-sessions": 32768},
        "ports": {"trunk": {"device": f"net_tap0,iface={TAP}", "mac": FIREWALL_MAC}},
        "tenants": {f"tenant{number}": tenant_section(number) for number in range(tenants)},
    }


def frame(tenant: int, side: int) -> bytes:
    """A datagram to the tenant's next VLAN. Only its tag and payload tell whose it is."""
    payload = struct.pack("!HH", tenant, side).ljust(18, b"\0")
    hosts = socket.inet_aton(address(side, 2)) + socket.inet_aton(address(side + 1, 2))
    start = struct.pack("!HHIBB", 0x4500, 28 + len(payload), 0, 64, socket.IPPROTO_UDP)
    checksum = -sum(struct.unpack("!9H", start + hosts)) % 0xFFFF
    macs = bytes.fromhex((FIREWALL_MAC + HOST_MAC).replace(":", ""))
    link = macs + struct.pack("!3H", 0x8100, vlan_of(tenant, side), 0x0800)
    udp = struct.pack("!4H", 4000, 5000, 8 + len(payload), 0)
    return link + start + struct.pack("!H", checksum) + hosts + udp + payload


def arrival(trunk: socket.socket, payload: bytes) -> int | None:
    """The VLAN on which the payload comes back. The kernel moves the tag aside."""
    with contextlib.suppress(TimeoutError):
        while True:
            data, [(_, _, details)], _, (_, _, direction, *_) = trunk.recvmsg(2048, 1024)
            if direction != socket.PACKET_OUTGOING and data.endswith(payload):
                return int(struct.unpack("=16xH2x", details)[0])
    return None


def count_forwarding(place: str) -> int:
    with entered(place):
        trunk = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    with trunk:
        trunk.settimeout(PATIENCE)
        trunk.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
        trunk.bind((TAP, ETH_P_ALL))
        right = silent = 0
        for number in range(TENANTS * VLANS_EACH):
            tenant, side = divmod(number, VLANS_EACH)
            sent = frame(tenant, side)
            trunk.send(sent)
            vlan = arrival(trunk, sent[-18:])
            right += vlan == vlan_of(tenant, side + 1)
            silent += vlan is None
            if silent == MOST_SILENT_VLANS:
                break
        return right


def memory_of(firewall: TurnpikeInstance) -> float:
    status = firewall.ask("status")
    return footprint.resident([status["dataplane"]["pid"], status["control"]["pid"]]) / 2**20


def commit_times(firewall: TurnpikeInstance, count: int) -> Iterator[float]:
    for number in range(count):
        start = time.monotonic()
        firewall.ask("set", "policies/rule-1/action", "reject", "--tenant", f"tenant{number}")
        yield time.monotonic() - start
        tick()


def measure(bench: Bench, place: str) -> dict[str, Figure]:
    with namespace(place) as host:
        testbed = replace(bench.testbed, device_host=host)
        with run_turnpike(testbed, configuration(0)) as firewall:
            bare = memory_of(firewall)
        start = time.monotonic()
        with run_turnpike(testbed, configuration(TENANTS)) as firewall:
            started = time.monotonic() - start
            forwarding = count_forwarding(place)
            memory = memory_of(firewall)
            commits = list(commit_times(firewall, 2 if bench.quick else 20))
            tenants = firewall.ask("show", "tenants")["tenants"]
    whole = sum(tenant["sessions"]["opened"] == VLANS_EACH for tenant in tenants)
    return {
        "VLANs that forward": Figure(forwarding, "", target=Target("≥", TENANTS * VLANS_EACH)),
        "Tenants that count their own sessions": Figure(whole, "", target=Target("≥", TENANTS)),
        "Start": Figure.duration(started, "s"),
        "One tenant's `set`, median": Figure.duration(statistics.median(commits), "s"),
        "One tenant's `set`, worst": Figure.duration(max(commits), "s"),
        "Resident memory": Figure(memory, "MiB"),
        "Resident memory without tenants": Figure(bare, "MiB"),
    }


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    if os.geteuid() != 0:
        raise UnavailableError("it needs root, to make a network namespace")
    figures = measure(bench, f"turnpike-bench-{os.getpid()}-tenants")
    rows = [Row(label, {TURNPIKE.name: figure}) for label, figure in figures.items()]
    return Section(
        f"{TENANTS} tenants on one tap, each with {VLANS_EACH} VLANs, {POLICIES_EACH} policies and "
        "the same addresses. A VLAN forwards if a datagram from it leaves on the next VLAN of the "
        "same tenant. Commands are timed from start to exit. Memory is that of both daemons.",
        [Table(f"{TENANTS} tenants on {TENANTS * VLANS_EACH:,} VLANs", "Measure", rows)],
    )


TOPIC = Topic("many tenants at once: start, commits, memory, and whether each forwards", run)
