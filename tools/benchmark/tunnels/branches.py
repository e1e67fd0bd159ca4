"""Many branches that one strongSwan stands for, each with an identity, a key and a subnet."""

import contextlib
import socket
from dataclasses import dataclass
from ipaddress import IPv4Network

from ..failover.lab import Node
from ..failover.worker import socket_on
from . import sites
from .lab import Gateway
from .sites import HOME, LYON, Keys
from .strongswan import Connection

FIRST = IPv4Network("10.0.0.0/24")
PORT = 7
PATIENCE = 1
# To strongSwan, so many calls from one address would look like an attack.
OPTIONS = {"dos_protection": "no"}


@dataclass(frozen=True)
class Branch:
    number: int

    @property
    def name(self) -> str:
        return f"branch-{self.number}"

    @property
    def subnet(self) -> IPv4Network:
        return IPv4Network((FIRST[0] + self.number * FIRST.num_addresses, FIRST.prefixlen))

    @property
    def key(self) -> str:
        return f"the key of {self.name}"

    @property
    def identities(self) -> tuple[str, str]:
        """The hub's, and its own."""
        return f"{self.name}.{HOME.domain}", f"{self.name}.{LYON.domain}"

    def tunnel(self) -> Keys:
        hub, own = self.identities
        ike = {"pre-shared-key": self.key, "local-id": hub, "peer-id": own}
        selector = {"local": HOME.prefix(), "remote": str(self.subnet)}
        return sites.tunnel(HOME, LYON, ike) | {"selectors": [selector]}

    def connection(self) -> Connection:
        hub, own = self.identities
        return sites.connection(
            LYON,
            HOME,
            name=self.name,
            key=self.key,
            local_id=own,
            remote_id=hub,
            local_prefixes=[str(self.subnet)],
            ike={"mobike": "no"},  # Or it would list all of its addresses in each exchange.
        )


def hub_configuration(branches: list[Branch]) -> Keys:
    configuration = sites.configuration(HOME, {})
    for branch in branches:
        configuration["interfaces"][branch.name] = {"zone": "branches", "tunnel": branch.tunnel()}
        route = {"prefix": str(branch.subnet), "via": f"interface/{branch.name}"}
        configuration["routes"].append(route)
    return configuration


def settle(gateway: Gateway, branches: list[Branch]) -> None:
    """The gateway gets the first address of each subnet."""
    addresses = "\n".join(f"address add {branch.subnet[1]}/32 dev inside" for branch in branches)
    gateway.strongswan.stop()
    gateway.node.host.run(f"ip -batch - <<'END'\n{addresses}\nEND")
    gateway.strongswan.start()
    gateway.strongswan.load(*(branch.connection() for branch in branches))


def answers(client: Node, gateway: Gateway, branch: Branch) -> bool:
    """Whether a datagram gets to the branch, and one comes back."""
    with (
        socket_on(client, socket.SOCK_DGRAM) as near,
        socket_on(gateway.node, socket.SOCK_DGRAM) as far,
        contextlib.suppress(OSError),
    ):
        for end in (near, far):
            end.settimeout(PATIENCE)
        far.bind((str(branch.subnet[1]), PORT))
        near.sendto(b"?", far.getsockname())
        far.sendto(*far.recvfrom(1))
        return near.recv(1) == b"?"
    return False
