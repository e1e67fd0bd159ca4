"""Two tenants with the same addresses and names, on VLANs of the client's link, and their users.

                     ┌─────── acme ───────┐ link ┌─────── beta ───────┐
    10.1.0.2, VLAN 11┤ near          peer ├──────┤ peer          near ├VLAN 21, 10.1.0.2
    10.2.0.2, VLAN 12┤ far                │      │                far ├VLAN 22, 10.2.0.2
                     └────────────────────┘      └────────────────────┘

Each has a bridge too, and one thing of every kind that is named after it: "only-acme".
"""

import json
import shutil
from dataclasses import dataclass

from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Dot1Q, Ether

from daemons import request
from lab.network import LAN, lab_config
from lab.programs import TURNPIKE, json_of, run

NEAR, FAR = "10.1.0.2", "10.2.0.2"
NOBODY = 65534

CLIENT = """
import socket, sys
with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    with open(sys.argv[2], "rb") as requests, connection.makefile() as answers:
        for line in requests:
            connection.sendall(line)
            print(answers.readline(), end="")
"""


@dataclass(frozen=True)
class Tenant:
    name: str
    number: int

    @property
    def admins(self):
        return 61000 + self.number

    @property
    def readers(self):
        return 62000 + self.number

    @property
    def mark(self):
        return f"only-{self.name}"

    @property
    def hidden(self):
        """A host behind `far` that the other tenant has a route to."""
        return f"10.3.{self.number}.2"

    def vlan(self, side):
        return 10 * self.number + ("near", "far", "left").index(side) + 1

    def frame(self, side, source, destination, port, source_port=4000):
        link = Ether(src=LAN.host_mac, dst=LAN.firewall_mac) / Dot1Q(vlan=self.vlan(side))
        flow = IP(src=source, dst=destination) / UDP(sport=source_port, dport=port)
        return link / flow / self.mark.encode()

    def _on(self, side, *addresses):
        place = {"port": LAN.port, "vlan": self.vlan(side)}
        return place | {"zone": side, "addresses": list(addresses)}

    def config(self):
        other, logged = 3 - self.number, {"log": ["open", "close"], "action": "permit"}
        member = {"zone": "switched", "bridge": self.mark}
        zones = {name: {} for name in ("near", "far", "peer", "switched")}
        known = (("near", NEAR), ("far", FAR), ("far", self.hidden))
        return {
            "zones": zones | {self.mark: {"screens": {"land": "drop"}}},
            "bridges": {self.mark: {}},
            "routers": {self.mark: {"routes": [{"prefix": "10.7.0.0/16", "via": "discard"}]}},
            "interfaces": {
                "near": self._on("near", "10.1.0.1/24"),
                "far": self._on("far", "10.2.0.1/24", f"10.3.{self.number}.1/24"),
                "peer": {"link": "l", "zone": "peer", "addresses": [f"10.4.0.{self.number}/24"]},
                self.mark: {"loopback": True, "zone": self.mark},
                "left": member | {"port": "dmz", "vlan": self.vlan("left")},
                "right": member | {"port": "wan", "vlan": self.vlan("left")},
            },
            "routes": [{"prefix": f"10.3.{other}.0/24", "via": f"10.4.0.{other}"}],
            "neighbors": [
                {"interface": side, "address": address, "mac": LAN.host_mac}
                for side, address in known
            ],
            "policies": [
                {"name": "out", "from": ["near"], "service": ["udp/5000"]} | logged,
                {"name": self.mark, "from": ["near"], "service": ["tftp"]} | logged,
            ],
            "default-policy": {"action": "deny", "log": ["deny"]},
            "nat": {"pools": {self.mark: {"addresses": ["10.2.0.99"]}}},
        }

    def section(self):
        return {
            "admin-group": str(self.admins),
            "reader-group": str(self.readers),
            "ports": {port: [f"{self.number}1-{self.number}3"] for port in ("lan", "wan", "dmz")},
            "links": ["l"],
            "quota": {"sessions": 100},
            "config": self.config(),
        }


ACME, BETA = TENANTS = Tenant("acme", 1), Tenant("beta", 2)


def tenants_config(**sections):
    """Whatever is the firewall's own has "only-firewall", "trust" or "side" in its name."""
    return lab_config(
        tenants={tenant.name: tenant.section() for tenant in TENANTS},
        feeds={"only-firewall": {}},
        **sections,
    )


class User:
    """Has no privileges but these groups, and the firewall's folder as the package leaves it."""

    def __init__(self, firewall, *groups):
        self._firewall = firewall
        self._identity = {"user": NOBODY, "group": NOBODY, "extra_groups": groups}
        self._program = firewall.folder / "turnpike"
        if not self._program.exists():
            shutil.copy(TURNPIKE, self._program)
        for folder in (firewall.folder, firewall.state_dir):
            folder.chmod(0o751)

    def run(self, *command):
        return run(*command, cwd="/", **self._identity)

    def command(self, *words):
        return self.run(self._program, *words, "--state-dir", self._firewall.state_dir)

    def ask(self, *words):
        return json_of(self.command(*words, "--json"))

    def answers(self, calls):
        """Takes pairs of a method and its parameters."""
        file = self._firewall.folder / "requests"
        file.write_text("".join(request(*call) for call in calls))
        file.chmod(0o644)
        socket = self._firewall.state_dir / "control.sock"
        lines = self.run("/usr/bin/python3", "-ISc", CLIENT, socket, file).stdout.splitlines()
        assert len(lines) == len(calls)
        return [json.loads(line) for line in lines]

    def answer(self, method, **params):
        return self.answers([(method, params)])[0]

    def refusal(self, method, **params):
        return self.answer(method, **params)["error"]["code"]
