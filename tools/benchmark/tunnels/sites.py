"""The labs' sites, and both ends of a tunnel between two of them: Turnpike's and strongSwan's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .certificates import Authority
from .strongswan import Connection

KEY = "a key for the lab alone"
SIDES = ("inside", "outside")
VERSIONS = (4, 6)

Keys = dict[str, Any]


@dataclass(frozen=True)
class Site:
    """Within it the gateway is 1, and a host is 2. All gateways share one subnet outside."""

    name: str
    number: int
    subnets: tuple[str, str]  # Of each family, as text up to the host's number.

    def outer(self, version: int = 4) -> str:
        return f"{'192.0.2.' if version == 4 else '2001:db8::'}{self.number}"

    def host(self, version: int = 4, number: int = 2) -> str:
        return f"{self.subnets[VERSIONS.index(version)]}{number}"

    def prefix(self, version: int = 4) -> str:
        return _with_length(self.host(version, 0))

    def gateway_addresses(self, side: str) -> list[str]:
        return [
            _with_length(self.host(version, 1) if side == "inside" else self.outer(version))
            for version in VERSIONS
        ]

    @property
    def domain(self) -> str:
        return f"{self.name}.example.com"


HOME = Site("home", 1, ("198.18.0.", "2001:db8:a::"))
LYON = Site("lyon", 2, ("203.0.113.", "2001:db8:b::"))  # Its host is the other labs' server.
PORTO = Site("porto", 3, ("198.19.0.", "2001:db8:c::"))


def _with_length(address: str) -> str:
    return f"{address}/{64 if ':' in address else 24}"


def selector(local: Site, remote: Site, version: int = 4) -> Keys:
    return {"local": local.prefix(version), "remote": remote.prefix(version)}


def tunnel(own: Site, other: Site, ike: Keys) -> Keys:
    """Turnpike's end."""
    return {
        "interface": "outside",
        "peer": other.outer(),
        "selectors": [selector(own, other)],
        "ike": ike,
    }


def connection(own: Site, other: Site, **keys: Any) -> Connection:
    """strongSwan's end."""
    usual: Keys = {
        "name": other.name,
        "local": own.outer(),
        "remote": other.outer(),
        "local_prefixes": [own.prefix()],
        "remote_prefixes": [other.prefix()],
    }
    return Connection(**usual | keys)


@dataclass(frozen=True)
class Credentials:
    """What lets the two ends trust each other."""

    ike: Keys  # Of Turnpike's `ike`.
    connection: Keys  # Of strongSwan's `Connection`.


SHARED_KEY = Credentials({"pre-shared-key": KEY}, {"key": KEY})


def certified(authority: Authority, turnpike: Site, peer: Site) -> Credentials:
    ours, theirs = authority.identity(turnpike.domain), authority.identity(peer.domain)
    return Credentials(
        {
            "certificate": str(ours.certificate),
            "private-key": {"file": str(ours.private_key)},
            "authorities": [str(authority.certificate)],
            "local-id": ours.name,
            "peer-id": theirs.name,
        },
        {
            "certificate": theirs.certificate,
            "private_key": theirs.private_key,
            "authority": authority.certificate,
            "local_id": theirs.name,
            "remote_id": ours.name,
        },
    )


def configuration(own: Site, tunnels: Mapping[Site, Keys]) -> Keys:
    """Its default route and its policies would not keep anything from leaving in the clear."""
    ports = {
        side: {"device": f"net_tap{i},iface={side}-tap", "mac": f"02:54:50:00:0{i}:0{own.number}"}
        for i, side in enumerate(SIDES)
    }
    interfaces: Keys = {
        side: {"port": side, "zone": side, "addresses": own.gateway_addresses(side)}
        for side in SIDES
    }
    routes = [{"prefix": "0.0.0.0/0", "via": (LYON if own == HOME else HOME).outer()}]
    for site, keys in tunnels.items():
        interfaces[site.name] = {"zone": "branches", "tunnel": keys}
        routes += [{"prefix": site.prefix(v), "via": f"interface/{site.name}"} for v in VERSIONS]
    return {
        "version": 1,
        "dataplane": {"max-sessions": 16384},
        "ports": ports,
        "zones": {zone: {} for zone in (*SIDES, "branches")},
        "interfaces": interfaces,
        "routes": routes,
        "policies": [
            {"name": "outbound", "from": ["inside"], "action": "permit"},
            {"name": "inbound", "from": ["branches"], "to": ["inside"], "action": "permit"},
        ],
    }
