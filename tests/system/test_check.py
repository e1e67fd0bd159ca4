"""`turnpike check`, run by a user without privileges."""

import codecs
import json
import re

import pytest

from lab.network import OUTBOUND, lab_config
from lab.programs import ROOT, output_of

EXAMPLES = {path.name: path.read_bytes() for path in sorted(ROOT.glob("conf/*.json"))}
GOOD = json.dumps(lab_config(), indent=2).encode()


def complaint(visitor, content):
    result = visitor.turnpike("check", visitor.write("bad.json", content))
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_is_valid(visitor, name):
    key_file = visitor.home / visitor.write("cluster.key", b"0123456789abcdef\n")
    example = EXAMPLES[name].replace(b"/etc/turnpike/cluster.key", str(key_file).encode())
    result = visitor.turnpike("check", visitor.write(name, example))
    to_be_fetched = re.compile("has no set yet|stays down until there is a file")
    complaints = [line for line in result.stderr.splitlines() if not to_be_fetched.search(line)]
    assert (result.returncode, complaints) == (0, [])


@pytest.mark.parametrize(
    "content", [codecs.BOM_UTF8 + GOOD, GOOD.replace(b"\n", b"\r\n")], ids=["bom", "crlf"]
)
def test_file_saved_on_windows_reads_like_any_other(visitor, content):
    plain = output_of(visitor.turnpike("check", visitor.write("config.json", GOOD)))
    assert output_of(visitor.turnpike("check", visitor.write("config.json", content))) == plain


@pytest.mark.parametrize(
    "content",
    [b"", GOOD[:200], b"[]", bytes(range(256)), GOOD + b"}"],
    ids=["empty", "cut-short", "not-an-object", "binary", "trailing-text"],
)
def test_file_that_is_no_configuration_is_named(visitor, content):
    assert "bad.json" in complaint(visitor, content)


def test_syntax_error_gives_its_line(visitor):
    assert re.search(r"line 3\b|:3:", complaint(visitor, b'{\n"version": 1,\n"zones": {,}\n}'))


def test_repeated_key_is_refused(visitor):
    assert "zones" in complaint(visitor, GOOD.replace(b'"zones":', b'"zones": {}, "zones":'))


def test_errors_come_at_once_with_their_place_and_the_nearest_name(visitor):
    policies = [
        OUTBOUND | {"name": "a", "to": ["untrsut"]},
        OUTBOUND | {"name": "b", "source": ["198.18.0.0/33"]},
        OUTBOUND | {"name": "c", "service": []},
        OUTBOUND | {"name": "d", "destinaton": ["any"]},
    ]
    errors = complaint(visitor, lab_config(policies=policies))
    for text in (
        "policies[0].to[0]",
        "policies[1].source[0]",
        "policies[2].service",
        "policies[3]",
    ):
        assert text in errors
    for suggestion in ("untrust", "destination"):
        assert suggestion in errors


def test_missing_file_is_named(visitor):
    result = visitor.turnpike("check", "absent.json")
    assert result.returncode == 1
    assert "absent.json" in result.stderr
