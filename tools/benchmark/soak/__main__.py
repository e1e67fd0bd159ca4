"""The command line and the verdict."""

import argparse
import signal
import sys
from collections.abc import Sequence

from .. import machine, options, report, testbed, trials
from ..errors import BenchError, DeviceFaultError
from ..testbed import Testbed
from .ledger import BUFFERS, SESSIONS, Holdings, Ledger, leaks
from .wear import CASE, FIREWALL, Wear

SECONDS = 60
PATIENCE_SECONDS = 30


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/soak",
        description="Wears a firewall with churn, floods, fragments, feeds, blocks and commits.",
        epilog="It exits 1 unless sessions, packet buffers and heaps return to where they began. "
        "See docs/benchmark.md.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--seconds", type=options.positive(float), default=SECONDS, metavar="N", help=f"({SECONDS})"
    )
    add("--seed", type=int, default=1, metavar="N", help="for the packets and the changes (1)")
    add("--check-usage", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args(arguments)


def say(text: str) -> None:
    print(text, flush=True)


def counts_text(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def soak(bed: Testbed, seconds: float, seed: int) -> tuple[Holdings, Holdings]:
    """Returns what the firewall held before and after. The heaps begin after one turn of wear."""
    with trials.start(bed, FIREWALL, CASE) as run, testbed.off_the_device(bed):
        ledger, wear = Ledger(run.turnpike), Wear(run, seed)
        fresh = {SESSIONS: 0, BUFFERS: ledger.read()[BUFFERS]}
        say("Warming up")
        wear.apply(0)
        before = ledger.await_return(fresh, PATIENCE_SECONDS) | fresh
        say(f"Soaking for {seconds:g} s")
        wear.apply(seconds)
        say("Letting everything expire")
        after = ledger.await_return(before, PATIENCE_SECONDS)
        say(f"\nDone: {counts_text(wear.done)}\nDropped: {counts_text(run.turnpike.drops())}\n")
        if not leaks(before, after):
            wear.open_sessions()
    return before, after


def verdict(before: Holdings, after: Holdings) -> str:
    leaked = leaks(before, after)
    rows = [
        [item.name, f"{held:,}", f"{after[item]:,}", "NO" if item in leaked else "yes"]
        for item, held in before.items()
    ]
    return report.grid(["Held", "Before", "After", "Back"], rows)


def main(arguments: Sequence[str]) -> int:
    chosen = parse(arguments)
    if chosen.check_usage:
        return 0
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    generator_cpu, device_cpu = machine.two_cpus()
    bed = testbed.memif(options.BUILD, [generator_cpu], [device_cpu])
    try:
        before, after = soak(bed, chosen.seconds, chosen.seed)
    except (BenchError, DeviceFaultError, OSError) as error:
        print(f"tools/soak: {str(error).strip()}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tools/soak: interrupted", file=sys.stderr)
        return 130
    say(verdict(before, after))
    return 1 if leaks(before, after) else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
