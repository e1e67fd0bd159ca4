"""The benchmark's generator against real devices, sound and broken. Nothing asserts a speed."""

import json
import sys
from dataclasses import replace

import pytest

from benchmark import options, testbed, trials
from benchmark.devices import TESTPMD, Turnpike
from benchmark.errors import DeviceFaultError
from benchmark.topics.nftables import Nftables
from benchmark.workload import IMIX, Case
from lab.programs import ROOT, run

TINY = Case(sessions=100, policies=10)
SECONDS = 0.05


@pytest.fixture
def memif():
    return options.make_testbed(options.parse([]))


class Altered(Turnpike):
    def __init__(self, changes):
        self.changes = changes

    def configuration(self, bed, case):
        return super().configuration(bed, case) | self.changes


def test_a_topic_runs_and_is_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tools"))
    quickly = ("--quick", "--seconds", SECONDS, "--out", tmp_path)
    result = run(sys.executable, "-m", "benchmark", "pause", *quickly)
    assert result.returncode == 0, result.stderr
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["version"], results["method"]["link"]) == (1, "memif")
    (row,) = results["topics"]["pause"]["tables"][0]["rows"]
    assert [figure["unit"] for figure in row["figures"].values()] == ["ms", "ms"]
    assert "Longest pause in forwarding" in (tmp_path / "report.md").read_text()


def test_tcp_over_ipv6_is_accepted_until_its_sessions_are_cleared(memif):
    case = replace(TINY, protocol="tcp", ipv6=True)
    with trials.start(memif, Turnpike(), case) as trial:
        trial.open()
        counts = trial.stream(case.smallest_frames, SECONDS)
        assert trial.instance.ask("status")["sessions"]["active"] == case.sessions
        assert counts.received == counts.sent

        trial.instance.ask("clear", "sessions", "--all")
        with pytest.raises(DeviceFaultError, match=r"(\d+) of \1 frames were lost"):
            trial.stream(case.smallest_frames, 0.5, patience=0)
        assert "tcp-no-session" in trial.instance.own_account()


def test_whole_connections_close_and_a_leak_is_found(memif):
    lax = Altered({"default-policy": {"action": "permit"}})
    with trials.start(memif, lax, replace(TINY, protocol="tcp")) as trial:
        assert trial.connections().value > 0
        sessions = trial.instance.ask("show", "sessions")["sessions"]
        assert [session["state"] for session in sessions] == ["closed"] * TINY.sessions
        with pytest.raises(DeviceFaultError, match="forbidden frames leaked"):
            trial.check_for_leaks(patience=1)
        trial.instance.ask("set", "default-policy/action", "deny")


def test_a_firewall_that_does_not_translate_fails(memif):
    with (
        pytest.raises(DeviceFaultError, match="100 were not translated"),
        trials.start(memif, Altered({"nat": {}}), TINY) as trial,
    ):
        trial.open()


def test_a_wire_cannot_pass_for_a_firewall(memif, monkeypatch):
    monkeypatch.setattr(TESTPMD, "is_firewall", True)
    with (
        pytest.raises(DeviceFaultError, match="100 had a wrong TTL"),
        trials.start(memif, TESTPMD, replace(TINY, nat=False)) as trial,
    ):
        trial.open()


@pytest.mark.usefixtures("root")
def test_linux_takes_an_open_loop_on_veth_and_damage_is_found(memif):
    with (
        testbed.veth(replace(memif, open_loop=True)) as veth,
        trials.start(veth, Nftables(), TINY) as trial,
    ):
        trial.open()
        counts = trial.offer(IMIX, 0.5, rate=1000, timed=True)
        assert 0 < counts.received <= counts.sent <= 500
        assert 0 < counts.median_latency <= counts.tail_latency

        # The first byte of the time stamp, which is zero.
        veth.device_host.run("nft insert rule ip firewall forward @th,96,8 set 1")
        with pytest.raises(DeviceFaultError, match="had a wrong checksum"):
            trial.stream(IMIX, 0.5)
