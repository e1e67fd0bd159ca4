"""Open vSwitch with its user-space datapath, as the switch at the far end of a bundle."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from shutil import which

from .errors import UnavailableError
from .hosts import Host, Program

BRIDGE = "switch"


@dataclass(frozen=True)
class Switch:
    host: Host  # Its commands find this instance, and no other.

    def configure(self, arguments: str) -> None:
        self.host.run(f"ovs-vsctl --timeout=60 {arguments}")

    def ask(self, command: str) -> str:
        return self.host.run(f"ovs-appctl --timeout=60 {command}")

    def add_port(self, device: str, settings: str = "") -> None:
        self.configure(f"add-port {BRIDGE} {device} {settings}")

    def add_bundle(self, name: str, devices: list[str]) -> None:
        self.configure(
            f"add-bond {BRIDGE} {name} {' '.join(devices)} lacp=active bond_mode=balance-tcp"
        )

    def enabled_links(self, bundle: str) -> int:
        return self.ask(f"bond/show {bundle}").count(": enabled")


@contextlib.contextmanager
def running(namespace: Host) -> Iterator[Switch]:
    if not which("ovs-vswitchd"):
        raise UnavailableError("it needs the package openvswitch-switch")
    with tempfile.TemporaryDirectory(prefix="turnpike-ovs-") as folder:
        folders = [f"OVS_{kind}DIR={folder}" for kind in ("RUN", "DB", "LOG", "SYSCONF")]
        host = Host((*namespace.prefix, "env", *folders))
        host.run("ovsdb-tool create")
        options = ["--pidfile", "-vsyslog:off", "-vconsole:info"]
        database = ["ovsdb-server", f"--remote=punix:{folder}/db.sock", *options]
        with (
            host.running(Program("ovsdb-server", database, ready="(Open vSwitch)")),
            host.running(Program("ovs-vswitchd", ["ovs-vswitchd", *options], ready="connected")),
        ):
            switch = Switch(host)
            switch.configure(f"add-br {BRIDGE} -- set bridge {BRIDGE} datapath_type=netdev")
            yield switch
