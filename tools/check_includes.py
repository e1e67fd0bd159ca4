"""Checks that includes point only upwards in the list of layers, and who may include DPDK."""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layer:
    folder: str
    dpdk: bool
    private: bool = False  # It is a program of its own, which no other layer includes.


LAYERS = (
    Layer("src/base", dpdk=False),
    Layer("include/turnpike", dpdk=False),
    Layer("src/config", dpdk=False),
    Layer("src/ipc", dpdk=False),
    Layer("src/control", dpdk=False, private=True),
    Layer("src/junos", dpdk=False),
    Layer("src/cli", dpdk=False, private=True),
    Layer("src/proto", dpdk=True),
    Layer("src/runtime", dpdk=True),
    Layer("src/net", dpdk=True),
    Layer("src/flow", dpdk=True),
    Layer("src/policy", dpdk=True),
    Layer("src/inspect", dpdk=True),
    Layer("src/vpn", dpdk=True),
    Layer("src/sync", dpdk=True),
    Layer("src/pipeline", dpdk=True),
)
INCLUDE_PATH = ("src", "include")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def layer_of(root: Path, file: Path) -> Layer | None:
    return next((layer for layer in LAYERS if file.is_relative_to(root / layer.folder)), None)


def included_layer(root: Path, source: Path, header: str) -> Layer | None:
    """Searches as the compiler does, so that <net/if.h> is not taken for part of src/net."""
    for folder in (source.parent, *(root / name for name in INCLUDE_PATH)):
        if (folder / header).is_file():
            return layer_of(root, (folder / header).resolve())
    return None


def objection(layer: Layer, header: str, target: Layer | None) -> str | None:
    if target is None:
        is_dpdk = Path(header).name.startswith("rte_")
        return f"{layer.folder} may not use DPDK" if is_dpdk and not layer.dpdk else None
    if target.private and target != layer:
        return f"{target.folder} is private to its program"
    if LAYERS.index(target) > LAYERS.index(layer):
        return f"{layer.folder} may not depend on {target.folder}"
    return None


def faults_in(root: Path, source: Path) -> Iterator[str]:
    name = source.relative_to(root)
    layer = layer_of(root, source)
    if layer is None:
        yield f"{name}: is in no layer; tools/check_includes.py lists them"
        return
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), start=1):
        if include := INCLUDE.match(line):
            header = include[1]
            if reason := objection(layer, header, included_layer(root, source, header)):
                yield f"{name}:{number}: includes {header}, but {reason}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the top of the tree")
    root = parser.parse_args().root.resolve()

    sources = sorted(file for name in INCLUDE_PATH for file in (root / name).rglob("*.[ch]"))
    if not sources:
        parser.error(f"{root} has no C sources")
    faults = [fault for source in sources for fault in faults_in(root, source)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
