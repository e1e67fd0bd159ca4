"""The command line, and the testbed that it describes."""

import argparse
import math
import os
import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from . import machine, testbed
from .bench import FAILOVERS, QUICK_FAILOVERS
from .detectors import PRIVATE_NETWORKS, Material
from .hosts import Host, Operator
from .testbed import Testbed
from .topics import TOPICS, named

ROUNDS = 3
BUILD = Path(os.environ.get("TURNPIKE_BUILD", Path(__file__).parents[2] / "build")).resolve()


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not above zero")
        return kind(text)

    return number


def _cpus(text: str) -> list[int]:
    words = text.split(",")
    if not all(word.isdecimal() for word in words):
        raise argparse.ArgumentTypeError(f"{text} is not a list of CPUs, such as 2,4")
    return [int(word) for word in words]


def _ports(text: str) -> list[str]:
    ports = testbed.split_ports(text)
    if len(ports) != 2:
        raise argparse.ArgumentTypeError(f"{text} is not two PCI addresses or DPDK device strings")
    return ports


def _topic_help() -> str:
    width = max(map(len, TOPICS)) + 2
    *groups, last = dict.fromkeys(name.partition("-")[0] for name in TOPICS if "-" in name)
    return (
        "".join(f"  {name:<{width}}{topic.summary}\n" for name, topic in TOPICS.items())
        + f"\n{', '.join(groups)} and {last} stand for all the topics whose names begin so.\n"
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        usage="%(prog)s [TOPIC...] [OPTION...]",
        description="Measures Turnpike beside a peer, in the topics named or in all.\n\ntopics:\n"
        + _topic_help(),
        epilog="It exits 1 if a device lost, damaged or leaked packets. See docs/benchmark.md.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("topics", nargs="*", help=argparse.SUPPRESS)
    add("--check-usage", action="store_true", help=argparse.SUPPRESS)
    add("--quick", action="store_true", help="one round, short trials, a hundredth of the sessions")
    add("--rounds", type=positive(int), metavar="N", help=f"turns for each device ({ROUNDS})")
    add("--seconds", type=positive(float), metavar="S", help="of each trial; RFC 2544 asks for 60")
    add("--full", action="store_true", help="matrix: every combination")
    add("--failovers", type=positive(int), metavar="N", help=f"in ha-failover ({FAILOVERS})")
    add("--out", type=Path, metavar="FOLDER", help="for the report (build/bench/TIME)")
    add("--generator-cpus", type=_cpus, metavar="LIST", help="with a queue for each")
    add("--device-cpus", type=_cpus, metavar="LIST", help="each with both of Turnpike's roles")

    add = parser.add_argument_group("for ips").add_argument
    add("--rules", type=Path, action="append", metavar="FILE", help="Suricata rules; repeatable")
    add("--capture", type=Path, metavar="FILE", help="pcap or pcapng")
    add("--home-net", default=PRIVATE_NETWORKS, metavar="LIST", help="as in a rule (RFC 1918's)")

    add = parser.add_argument_group("from a second machine").add_argument
    add("--ports", type=_ports, metavar="IN,OUT", help="here: PCI addresses or DPDK device strings")
    add("--device-ports", type=_ports, metavar="IN,OUT", help="on the device")
    add("--device-shell", metavar="PREFIX", help="such as 'ssh root@fw'; or you start each program")
    add("--turnpike", metavar="PATH", help="its command on the device (turnpike)")
    add("--wait", action="store_true", help="rfc2544: wait for ring room instead of an open loop")
    add("--window", type=positive(int), metavar="N", help="frames on their way while waiting")
    return parser


def _mistake(options: argparse.Namespace) -> str | None:
    if unknown := [name for name in options.topics if not named(name)]:
        return f"there is no topic {unknown[0]!r}; there are: {', '.join(TOPICS)}"
    material = (options.rules, options.capture)
    if (any(material) or "ips" in options.topics) and not all(material):
        return "ips needs --rules and --capture"
    # The check of usage runs in another folder than the caller's.
    for path in [*options.rules, options.capture] if options.rules else []:
        if not options.check_usage and not path.is_file():
            return f"{path} is not a file"
    if options.ports and not options.device_ports:
        return "--ports needs --device-ports"
    for name in ("device_ports", "device_shell", "turnpike", "window"):
        if getattr(options, name) and not options.ports:
            return f"--{name.replace('_', '-')} needs --ports"
    here = options.generator_cpus + ([] if options.ports else options.device_cpus)
    if absent := set(here) - os.sched_getaffinity(0):
        return f"CPU {min(absent)} is not available here"
    if not options.ports and len(options.generator_cpus) != len(options.device_cpus):
        return "over memif, the generator and the device need equally many CPUs"
    return None


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Fills in every default, or exits with status 2."""
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    generator_cpu, device_cpu = machine.two_cpus()
    options.generator_cpus = options.generator_cpus or [generator_cpu]
    options.device_cpus = options.device_cpus or [1 if options.ports else device_cpu]
    options.rounds = options.rounds or (1 if options.quick else ROUNDS)
    options.failovers = options.failovers or (QUICK_FAILOVERS if options.quick else FAILOVERS)
    options.out = options.out or BUILD / "bench" / time.strftime("%Y%m%d-%H%M%S")
    if mistake := _mistake(options):
        parser.error(mistake)
    options.topics = [topic for name in options.topics for topic in named(name)]
    return options


def make_material(options: argparse.Namespace) -> Material | None:
    if not options.rules:
        return None
    rules = [path.absolute() for path in options.rules]
    return Material(rules, options.capture.absolute(), options.home_net)


def make_testbed(options: argparse.Namespace) -> Testbed:
    local = testbed.memif(BUILD, options.generator_cpus, options.device_cpus)
    if not options.ports:
        return local
    shell = options.device_shell
    return replace(
        local,
        link="ports",
        generator_ports=options.ports,
        device_ports=options.device_ports,
        turnpike=options.turnpike or "turnpike",
        window=options.window or testbed.CARD_WINDOW,
        open_loop=not options.wait,
        device_host=Host(shlex.split(shell)) if shell else Operator(options.out),
    )
