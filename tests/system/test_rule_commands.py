"""The commands for intrusion rules and inspection."""

import json

import pytest

from lab.network import OUTBOUND, lab_config
from lab.programs import TURNPIKE, json_of, output_of, run

GOOD = 'alert tcp any any -> any any (content:"evil"; sid:1;)\n'
BAD = "alert tcp any any -> any any (nonsense; sid:2;)\n"


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    file = tmp_path_factory.mktemp("rules") / "local.rules"
    file.write_text(GOOD + BAD)
    return file


@pytest.fixture(scope="module")
def config(rules):
    policy = OUTBOUND | {"ips": {"mode": "alert"}}
    return lab_config(ips={"rules": [str(rules)]}, policies=[policy])


def test_check_gives_each_reason_and_the_counts(tmp_path):
    (tmp_path / "a.rules").write_text(GOOD)
    (tmp_path / "b.rules").write_text("# A comment.\n" + BAD)
    result = run(TURNPIKE, "rules", "check", "a.rules", "b.rules", cwd=tmp_path)
    assert output_of(result).splitlines() == [
        'b.rules:2: sid 2: the keyword "nonsense" is not supported',
        "1 rule loaded, 0 disabled, 1 refused.",
    ]


def test_check_takes_choices_from_a_configuration(rules, tmp_path):
    file = tmp_path / "config.json"
    file.write_text(json.dumps(lab_config(ips={"rules": [str(rules)], "disable": {"sids": [1]}})))
    counts = json_of(run(TURNPIKE, "rules", "check", rules, "--config", file, "--json"))
    assert (counts["loaded"], counts["disabled"]) == (0, 1)


def test_check_fails_on_a_file_that_it_cannot_read(tmp_path):
    result = run(TURNPIKE, "rules", "check", tmp_path / "missing.rules")
    assert (result.returncode, result.stdout) == (1, "")
    assert "missing.rules" in result.stderr


def test_reload_reads_the_files_again(firewall, rules):
    assert f"{rules}:2: sid 2" in output_of(firewall.command("show", "rules"))
    rules.write_text(GOOD + GOOD.replace("sid:1", "sid:3"))
    assert "2 loaded" in output_of(firewall.command("rules", "reload"))
    assert firewall.ask("show", "rules")["refused"] == []


def test_show_inspection_has_a_row_for_each_counter(firewall):
    rows = output_of(firewall.command("show", "inspection")).splitlines()[1:]
    counts = {name: int(count) for name, count, *_ in map(str.split, rows)}
    assert counts == firewall.status()["inspection"]
    assert counts["memory-limit"] == 512 << 20
