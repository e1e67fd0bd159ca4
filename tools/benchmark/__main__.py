"""Runs the topics, and writes the report anew after each, so that an interruption loses little."""

import argparse
import signal
import sys
from collections.abc import Sequence

from . import options, report, setting
from .bench import Bench
from .errors import BenchError, UnavailableError
from .report import Report
from .results import Section
from .topics import TOPICS


def show(section: Section) -> None:
    for table in section.tables:
        print(f"\n{table.title}\n{report.table_text(table)}")
    for note in report.notes(section):
        print(f"\n{note}")
    print(flush=True)


def run(chosen: argparse.Namespace, arguments: Sequence[str]) -> int:
    # Not at the top: help must work before matplotlib is installed.
    from . import plots

    testbed, material = options.make_testbed(chosen), options.make_material(chosen)
    bench = Bench(
        testbed,
        chosen.rounds,
        chosen.quick,
        chosen.full,
        chosen.seconds,
        material,
        chosen.failovers,
    )
    results = Report(setting.describe(bench, arguments), setting.warnings(bench))
    chosen.out.mkdir(parents=True, exist_ok=True)
    for warning in results.warnings:
        print(warning, file=sys.stderr)

    for name in chosen.topics or TOPICS:
        print(f"{name}: {TOPICS[name].summary}", file=sys.stderr)
        try:
            section = results.sections[name] = bench.run(TOPICS[name])
        except UnavailableError as reason:
            if chosen.topics:
                raise BenchError(f"{name} cannot run: {reason}") from None
            results.skipped[name] = str(reason)
            print(f"  skipped: {reason}\n", file=sys.stderr)
            results.write(chosen.out)
            continue
        results.write(chosen.out)
        for table in report.plotted(section):
            plots.draw(table, chosen.out / report.plot_name(name, section, table))
        show(section)

    print(f"The report is {chosen.out / 'report.md'}")
    for fault in results.faults:
        print(f"tools/bench: {fault}", file=sys.stderr)
    return 1 if results.faults else 0


def main(arguments: Sequence[str]) -> int:
    chosen = options.parse(arguments)
    if chosen.check_usage:
        return 0
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        return run(chosen, arguments)
    except (BenchError, OSError) as error:
        print(f"\ntools/bench: {str(error).strip()}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"\ntools/bench: interrupted; finished topics are in {chosen.out}", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
