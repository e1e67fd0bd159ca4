"""Three Linux hosts around a chassis, the namespace in which Turnpike runs.

    client ─── lan ─┐ inside, trust        outside, untrust ┌─ wan ─── server
    198.18.0.2      ├────────────── chassis ────────────────┤          203.0.113.2
    2001:db8:a::2   └──────────────────┬────────────────────┘          2001:db8:b::2
                                      dmz  servers, dmz
                                       │
                          backend: 192.0.2.2, 2001:db8:d::2

Turnpike is host 1 on each link. Each link is a veth, bridged in the chassis to a tap. The taps are
persistent, so the wiring outlives any one data plane.
"""

import contextlib
import json
from dataclasses import dataclass

from lab.firewall import Firewall
from lab.host import Host
from lab.waiting import wait_until


@dataclass(frozen=True)
class Link:
    index: int
    port: str
    interface: str
    zone: str
    prefixes: dict  # By IP version: the text that a host's number completes.

    def address(self, version, number):
        return f"{self.prefixes[version]}{number}"

    def addresses_with_lengths(self, number):
        return [f"{self.address(4, number)}/24", f"{self.address(6, number)}/64"]

    @property
    def firewall_mac(self):
        return f"02:00:00:00:0{self.index}:01"

    @property
    def host_mac(self):
        return f"02:00:00:00:0{self.index}:02"


LAN = Link(0, "lan", "inside", "trust", {4: "198.18.0.", 6: "2001:db8:a::"})
WAN = Link(1, "wan", "outside", "untrust", {4: "203.0.113.", 6: "2001:db8:b::"})
DMZ = Link(2, "dmz", "servers", "dmz", {4: "192.0.2.", 6: "2001:db8:d::"})
LINKS = (LAN, WAN, DMZ)

CLIENT, SERVER, BACKEND = ({v: link.address(v, 2) for v in (4, 6)} for link in LINKS)
INSIDE, OUTSIDE = ({v: link.address(v, 1) for v in (4, 6)} for link in (LAN, WAN))

OUTBOUND = {"name": "outbound", "from": ["trust"], "action": "permit"}
MASQUERADE = {"name": "masquerade", "from": ["trust"], "to": ["untrust"], "translate": "interface"}


def lab_config(device="net_tap{index},iface={port}-tap", **sections):
    """A configuration for this network that lets the client out. `sections` replace its own."""
    return {
        "version": 1,
        "dataplane": {"max-sessions": 4096},
        "ports": {
            link.port: {"device": device.format(**vars(link)), "mac": link.firewall_mac}
            for link in LINKS
        },
        "interfaces": {
            link.interface: {
                "port": link.port,
                "zone": link.zone,
                "addresses": link.addresses_with_lengths(1),
            }
            for link in LINKS
        },
        "zones": {"trust": {"host-inbound": ["ping"]}, "untrust": {}, "dmz": {}},
        "policies": [OUTBOUND],
    } | sections


def null_config(**sections):
    """The same on null ports, which need no wiring."""
    return lab_config(device="net_null{index},no-rx=1", **sections)


def bridge_to_tap(host, port):
    host.ip(f"link add {port}-switch up type bridge mcast_snooping 0")
    host.ip(f"tuntap add {port}-tap mode tap multi_queue")
    host.ip(f"link set {port}-tap master {port}-switch up")
    host.ip(f"link set {port} master {port}-switch")


def wait_for_bridges(host, which="type bridge_slave"):
    """A bridge takes a moment to notice that a tap has a carrier."""

    def all_forward():
        ports = json.loads(host.ip(f"-json -details link show {which}"))
        states = {port["linkinfo"]["info_slave_data"]["state"] for port in ports if port}
        return states <= {"forwarding"}

    wait_until(all_forward, "the links to come up")


class Network(contextlib.ExitStack):
    def __init__(self, taps=True):
        super().__init__()
        self._taps = taps
        with contextlib.ExitStack() as self._hosts:
            self._populate()
            self.push(self._hosts.pop_all())

    @contextlib.contextmanager
    def firewall(self, config):
        with Firewall(self.chassis) as firewall:
            firewall.start(config)
            self.wait_for_links()
            yield firewall

    def wait_for_links(self):
        wait_for_bridges(self.chassis)

    def _populate(self):
        self.chassis = self._add_host("chassis")
        # The chassis's kernel only carries frames; it must send none of its own.
        self.chassis.sysctl("net.ipv6.conf.default.disable_ipv6", 1)
        self.client = self._attach("client", LAN)
        self.server = self._attach("server", WAN)
        self.backend = self._attach("backend", DMZ)

    def _add_host(self, role):
        return self._hosts.enter_context(contextlib.closing(Host(role)))

    def _attach(self, role, link):
        host = self._add_host(role)
        host.sysctl("net.ipv6.conf.default.accept_dad", 0)
        host.sysctl("net.ipv6.conf.default.router_solicitations", 0)
        self.chassis.ip(f"link add {link.port} up type veth peer eth0 netns {host.namespace}")
        if self._taps:
            bridge_to_tap(self.chassis, link.port)
        host.ip("link set lo up")
        host.ip(f"link set eth0 address {link.host_mac} up")
        for address in link.addresses_with_lengths(2):
            host.ip(f"address add {address} dev eth0")
        for version in (4, 6):
            host.ip(f"-{version} route add default via {link.address(version, 1)}")
        return host
