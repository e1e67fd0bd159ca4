"""Adds up the reports of meson and pytest, and prints "N passed, N failed"."""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree as ET

Outcome = Literal["passed", "failed", "skipped"]


def tap_outcomes(output: str) -> Iterator[Outcome]:
    for line in output.splitlines():
        if re.match(r"(not )?ok \d+.*# SKIP", line, re.IGNORECASE):
            yield "skipped"
        elif re.match(r"ok \d", line):
            yield "passed"
        elif re.match(r"not ok \d", line):
            yield "failed"


def meson_outcomes(report: Path) -> Iterator[Outcome]:
    """Meson logs one JSON line for each program; the cases are in that program's TAP output."""
    for line in report.read_text().splitlines():
        program = json.loads(line)
        cases = list(tap_outcomes(program["stdout"]))
        yield from cases
        # A program that crashes or hangs has no chance to report its own failure.
        if program["result"] not in ("OK", "SKIP") and "failed" not in cases:
            yield "failed"


def pytest_outcomes(report: Path) -> Iterator[Outcome]:
    for case in ET.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            yield "failed"
        else:
            yield "skipped" if "skipped" in tags else "passed"


def outcomes(report: Path) -> list[Outcome]:
    """A runner that died, or that found nothing to run, counts as one failure."""
    read = pytest_outcomes if report.suffix == ".xml" else meson_outcomes
    cases = list(read(report)) if report.exists() else []
    return cases or ["failed"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="testlog.json, or JUnit XML")
    reports = parser.parse_args().reports

    total = Counter(outcome for report in reports for outcome in outcomes(report))
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
