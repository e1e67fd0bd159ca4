"""The project's own checks must be able to fail."""

import json
import sys

import pytest

from lab.programs import ROOT, run


def check_includes(tree, source, line):
    headers = ("base/log.h", "config/model.h", "cli/table.h", "net/route.h", "flow/table.h")
    for name, text in ({f"src/{header}": "" for header in headers} | {source: line}).items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(f"#pragma once\n{text}\n")
    return run(sys.executable, ROOT / "tools/check_includes.py", tree)


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("src/flow/table.c", '"net/route.h"'),
        ("src/flow/table.c", "<rte_mbuf.h>"),
        ("src/cli/main.c", '"cli/table.h"'),
        ("src/base/log.c", "<net/if.h>"),
        ("include/turnpike/events.h", '"base/log.h"'),
    ],
)
def test_include_check_allows(tmp_path, source, header):
    result = check_includes(tmp_path, source, f"#include {header}")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("source", "header", "complaint"),
    [
        ("src/net/route.c", '"flow/table.h"', ":2: includes flow/table.h, but src/net may not"),
        ("src/net/route.c", "<flow/table.h>", "may not depend on src/flow"),
        ("src/net/route.c", '"../flow/table.h"', "may not depend on src/flow"),
        ("src/flow/table.c", '"cli/table.h"', "src/cli is private"),
        ("src/config/load.c", "<rte_ether.h>", "may not use DPDK"),
        ("include/turnpike/events.h", '"config/model.h"', "may not depend on src/config"),
        ("src/misc/junk.c", "<stdio.h>", "is in no layer"),
    ],
)
def test_include_check_refuses(tmp_path, source, header, complaint):
    result = check_includes(tmp_path, source, f"#include {header}")
    assert result.returncode == 1
    assert result.stderr.startswith(source)
    assert complaint in result.stderr


def tally(report):
    result = run(sys.executable, ROOT / "tools/tally.py", report)
    return result.stdout.strip(), result.returncode


@pytest.mark.parametrize(
    ("verdict", "output", "expected"),
    [
        ("OK", "1..2\nok 1 - a\nok 2 - b\n# ok - group\n", ("2 passed, 0 failed", 0)),
        ("FAIL", "1..2\nok 1 - a\nnot ok 2 - b\n", ("1 passed, 1 failed", 1)),
        ("ERROR", "1..3\nok 1 - before_the_crash\n", ("1 passed, 1 failed", 1)),
        ("OK", "1..2\nok 1 - a\nok 2 # SKIP b\n", ("1 passed, 0 failed, 1 skipped", 0)),
    ],
)
def test_tally_counts_each_unit_case(tmp_path, verdict, output, expected):
    report = tmp_path / "testlog.json"
    report.write_text(json.dumps({"result": verdict, "stdout": output}))
    assert tally(report) == expected


def test_tally_counts_errors_of_pytest_as_failures(tmp_path):
    report = tmp_path / "system.xml"
    cases = "<testcase/><testcase><failure/></testcase><testcase><error/></testcase>"
    report.write_text(f"<testsuite>{cases}</testsuite>")
    assert tally(report) == ("1 passed, 2 failed", 1)


def test_tally_fails_for_a_runner_that_left_no_report(tmp_path):
    assert tally(tmp_path / "missing.xml") == ("0 passed, 1 failed", 1)
