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
)

TOPICS: dict[str, Topic] = {
    name: importlib.import_module(f".{name}", __name__).TOPIC for name in MODULES
}
