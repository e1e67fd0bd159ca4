"""The lab's network around two firewalls. The chassis holds only its switches.

    client ─── lan-switch ─┬─ a ─┬─ wan-switch ─── server
                           │ ║ ║ │     two paths: path1 and path2
                           └─ b ─┘

Each member has a namespace of its own, in which a bridge joins each tap to a cable.
"""

import contextlib
import os
import signal

from lab.firewall import Firewall
from lab.network import LAN, LINKS, MASQUERADE, Network, bridge_to_tap, lab_config, wait_for_bridges
from lab.programs import output_of, run
from lab.waiting import wait_until

NUMBERS = {"a": 1, "b": 2}
PATHS = ("path1", "path2")


def path_address(path, member):
    return f"169.254.{PATHS.index(path) + 1}.{NUMBERS[member]}"


def own_address(version, member):
    return LAN.address(version, 10 + NUMBERS[member])


def pair_config(**cluster):
    """`cluster` replaces keys of that section. A busy machine must not look like a dead peer."""
    members = {
        name: {
            "id": number,
            "priority": 200 - number,
            "addresses": [path_address(path, name) for path in PATHS],
            "interfaces": {LAN.interface: {"addresses": LAN.addresses_with_lengths(10 + number)}},
        }
        for name, number in NUMBERS.items()
    }
    usual = {"name": "edge", "key": "what only these two know", "members": members, "dead-ms": 1000}
    return lab_config(cluster=usual | cluster, nat={"source": [MASQUERADE]})


class Member(Firewall):
    def __init__(self, name, host):
        super().__init__(host)
        self.name = name

    def cluster(self):
        return self.ask("show", "cluster")

    def role(self):
        return self.cluster()["role"]

    def cause(self):
        return self.cluster()["last-change"]["cause"]

    def watched(self, name):
        [watch] = [watch for watch in self.cluster()["watches"] if watch["name"] == name]
        return watch["state"]

    def wait_for_role(self, role):
        wait_until(lambda: self.role() == role, f"{self.name} to be the {role}")

    def is_ready(self):
        """Whether it runs, has every session, and has no fault."""
        if self.command("show", "cluster").returncode != 0:
            return False
        cluster = self.cluster()
        return cluster["replication"]["in-step"] and not any(
            member["faults"] for member in cluster["members"]
        )

    def set_link(self, device, state):
        self.chassis.ip(f"link set {device} {state}")

    @contextlib.contextmanager
    def unplugged(self, *devices):
        for device in devices:
            self.set_link(device, "down")
        try:
            yield
        finally:
            for device in devices:
                self.set_link(device, "up")

    def kill_dataplane(self):
        os.kill(self.status()["dataplane"]["pid"], signal.SIGKILL)

    def pids(self):
        listed = output_of(run("ip", "netns", "pids", self.chassis.namespace))
        return [int(pid) for pid in listed.split()]

    @contextlib.contextmanager
    def frozen(self):
        pids = self.pids()
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGCONT)


class PairNetwork(Network):
    def __init__(self):
        super().__init__(taps=False)

    def _populate(self):
        super()._populate()
        self.nodes = {name: self._add_host(name) for name in NUMBERS}
        for node in self.nodes.values():
            node.sysctl("net.ipv6.conf.default.disable_ipv6", 1)
            node.ip("link set lo up")
        for port in (link.port for link in LINKS):
            self.chassis.ip(f"link add {port}-switch up type bridge mcast_snooping 0")
            self.chassis.ip(f"link set {port} master {port}-switch")
            for name, node in self.nodes.items():
                self.chassis.ip(
                    f"link add {port}-{name} up master {port}-switch "
                    f"type veth peer {port} netns {node.namespace}"
                )
                node.ip(f"link set {port} up")
                bridge_to_tap(node, port)
        a, b = self.nodes.values()
        for path in PATHS:
            a.ip(f"link add {path} type veth peer {path} netns {b.namespace}")
            for name, node in self.nodes.items():
                node.ip(f"address add {path_address(path, name)}/24 dev {path}")
                node.ip(f"link set {path} up")

    def member(self, name):
        return Member(name, self.nodes[name])

    def settle(self, *members):
        """Waits until a failover would work, and returns the master and the standby."""

        def in_order():
            if not all(member.is_ready() for member in members):
                return None
            roles = {member.role(): member for member in members}
            return set(roles) == {"master", "standby"} and (roles["master"], roles["standby"])

        for member in members:
            self.wait_for_cables(member)
        return wait_until(in_order, "a master and a standby that is in step")

    def wait_for_cables(self, member):
        wait_for_bridges(member.chassis)
        for link in LINKS:
            wait_for_bridges(self.chassis, f"dev {link.port}-{member.name}")
