"""The attack topics' traffic against a real firewall. Nothing asserts a speed."""

import json
import sys
from dataclasses import replace

import pytest

from benchmark import defence, options, testbed, trials
from benchmark.bench import Bench
from benchmark.defence import Defended
from benchmark.devices import Turnpike
from benchmark.errors import BenchError, DeviceFaultError
from benchmark.topics import attack_feed, scaling
from benchmark.workload import Case, Siege
from lab.programs import ROOT, run

TINY = Case(sessions=160, protocol="tcp", policies=10)
# All of it fits the firewall's queues at once, so that no pause of the machine loses any.
GENTLE = Siege(open=1000, honest=200, forged=1000)
SECONDS = 0.5
PATIENCE = 1


@pytest.fixture
def memif():
    return options.make_testbed(options.parse([]))


def besiege(trial):
    with trial.under_siege(GENTLE, SECONDS, PATIENCE) as outcome:
        pass
    assert outcome[0].events["honest-begun"] > 0
    return outcome[0], outcome[0].events


def test_without_a_screen_every_forged_syn_reaches_the_server(memif):
    with trials.start(testbed.with_longest_rings(memif), Turnpike(), TINY) as trial:
        trial.open()
        counts, events = besiege(trial)
    assert 0 < counts.sent == counts.received
    assert 0 < events["forged-sent"] == events["forged-at-server"] == events["forged-answered"]
    assert events["honest-succeeded"] == events["honest-begun"]
    assert (events["honest-held"], events["honest-astray"]) == (0, 0)


def test_honest_connections_get_through_cookies(memif):
    screened = Defended({"syn-flood": {"threshold": 1, "action": "drop"}})
    with trials.start(memif, Defended(), TINY) as trial:
        trial.open()
        trial.turnpike.commit(screened.configuration(memif, TINY))
        _, events = besiege(trial)
    assert events["forged-at-server"] < events["forged-sent"] == events["forged-answered"]
    assert 0 < events["honest-held"] <= events["honest-succeeded"] == events["honest-begun"]


def test_lost_packets_and_a_changed_option_are_noticed(memif):
    with trials.start(memif, Turnpike(), TINY) as trial:
        trial.open()
        trial.turnpike.ask("clear", "sessions", "--all")
        trial.turnpike.ask("set", "flow/tcp-mss", "1000")
        counts, events = besiege(trial)
    assert 0 < counts.sent == counts.lost
    assert (events["honest-succeeded"], events["honest-astray"]) == (0, events["honest-begun"])


def test_a_feed_that_no_policy_denies_is_not_taken_for_enforced(memif):
    case = replace(TINY, protocol="udp", watched=16)
    with (
        pytest.raises(DeviceFaultError, match="the listed sessions did not stop"),
        trials.start(memif, Defended(), case) as trial,
    ):
        attack_feed.load_feed(trial, 100)


def test_the_pipeline_in_memory_obeys_a_feed(memif, tmp_path):
    bench = Bench(memif, 1, quick=True, trial_seconds=0.05)
    case, feed, cpus = bench.headline_case(), tmp_path / "feed.txt", [memif.device_cpus]
    defended = Defended(defence.every_screen(defence.THRESHOLDS), denies_feed=True, feed_file=feed)
    defence.write_feed(feed, 1000, case)
    assert scaling.measure(bench, scaling.CONNECTIONS, cpus, defended).value > 0
    defence.write_feed(feed, 1000, case, [max(case.clients())])
    with pytest.raises(BenchError, match="did not finish"):
        scaling.measure(bench, scaling.CONNECTIONS, cpus, defended)


def test_the_three_parts_run_and_give_verdicts(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tools"))
    quickly = ("--quick", "--seconds", 0.05, "--out", tmp_path)
    result = run(sys.executable, "-m", "benchmark", "attack", *quickly, timeout=300)
    assert result.returncode == 0, result.stderr
    topics = json.loads((tmp_path / "results.json").read_text())["topics"]
    verdicts = {
        name: sum(row["met"] is not None for row in topic["tables"][0]["rows"])
        for name, topic in topics.items()
    }
    assert verdicts == {"attack-flood": 6, "attack-feed": 5, "attack-cost": 3}
