"""Each topic is a module with a `TOPIC`. They run in the order of this list."""

import importlib

from ..bench import Topic

MODULES = (
    "rfc2544",
    "headline",
    "matrix",
    "connections",
    "sessions",
    "scaling",
    "flow",
    "pause",
    "nftables",
    "management",
    "defences",
    "ips",
    "ha-failover",
    "ha-replication",
    "network-routing",
    "network-pair",
    "network-tenants",
    "network-bundle",
    "network-transparent",
    "ipsec-speed",
    "ipsec-ike",
    "shaping",
    "attack-flood",
    "attack-feed",
    "attack-cost",
)

TOPICS: dict[str, Topic] = {
    name: importlib.import_module(f".{name.replace('-', '_')}", __name__).TOPIC for name in MODULES
}


def named(name: str) -> list[str]:
    """The topic of this name, or all those whose first word it is."""
    return [topic for topic in TOPICS if name in (topic, topic.partition("-")[0])]
