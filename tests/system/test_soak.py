"""tools/soak at its shortest, and whether its ledger sees what a firewall keeps."""

import random
import sys
from pathlib import Path

from benchmark import defence, options, trials
from benchmark.soak import ledger, packets, wear
from benchmark.soak.hostile import Attacker
from lab.programs import ROOT, run


def test_a_short_soak_gets_everything_back(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tools"))
    result = run(sys.executable, "-m", "benchmark.soak", "--seconds", 1, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("| yes ") == 4


def test_what_is_kept_counts_as_a_leak():
    memif = options.make_testbed(options.parse([]))
    with trials.start(memif, wear.FIREWALL, wear.CASE) as trial:
        firewall, path = trial.turnpike, Path(trial.turnpike.folder, "input")
        books = ledger.Ledger(firewall)
        before = books.read()
        firewall.ask("set", "flow/timeouts/tcp-established", "3600")
        trial.open()
        defence.write_feed(path, 20_000, wear.CASE)
        firewall.ask("feed", "load", defence.FEED, str(path))
        packets.write_playback(path, Attacker(random.Random(1), ipv6=False).orphans())
        trial.play(path)
        leaks = ledger.leaks(before, books.await_return(before, patience=0))
    assert {ledger.SESSIONS, ledger.BUFFERS, ledger.DATAPLANE_HEAP} <= set(leaks)
