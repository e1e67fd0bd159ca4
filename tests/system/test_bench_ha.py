"""`tools/bench ha` on a few sessions. Nothing asserts a speed."""

import json
import math

import pytest

from benchmark.__main__ import main
from benchmark.failover import lab
from benchmark.failover.probe import Outage, outage

LOST = math.inf


@pytest.mark.parametrize(
    ("sent", "arrived", "expected"),
    [
        ([1, 2, 3, 4], [1, 2, 3, 4], Outage(0, 0)),
        ([1, 2, 3, 4], [1, LOST, LOST, 4.5], Outage(2.5, 2)),
        ([1, 2, 3, 4], [1, 9, 9, 9], Outage(7, 0)),
        ([1, 2, 3, 4], [1, 9, 3, 4], Outage(1, 0)),
        ([1, 3, 50], [1, 3, 50], Outage(0, 0)),
        ([1, 2, 3, 4], [1, LOST, LOST, LOST], Outage(math.inf, 2)),
    ],
    ids=["whole", "lost", "held-up", "overtaken", "sender-paused", "not-back"],
)
def test_a_gap_is_the_firewalls_doing(sent, arrived, expected):
    assert outage(sent, arrived, since=1, until=3) == expected


@pytest.mark.usefixtures("root")
def test_both_topics_run_and_are_reported(tmp_path, monkeypatch):
    usual = lab.cluster_section
    monkeypatch.setattr(lab, "cluster_section", lambda: usual() | {"dead-ms": 500})
    assert main(["ha", "--quick", "--failovers", "4", "--out", str(tmp_path)]) == 0
    topics = json.loads((tmp_path / "results.json").read_text())["topics"]
    figures = {
        row["label"]: row["figures"]["Turnpike"]["value"]
        for topic in topics.values()
        for table in topic["tables"]
        for row in table["rows"]
    }
    assert figures["Connections broken"] == 0
    assert figures["Worst gap at any time"] >= figures["Node frozen: median gap"] > 0
    assert figures["Joining, from its start"] > figures["Joining, from when it is ready"]
    assert figures["CPU time for a connection, with a standby"] > 0
