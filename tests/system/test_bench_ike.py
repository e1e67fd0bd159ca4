"""`tools/bench ipsec-ike` on a few tunnels. Nothing asserts a speed."""

import json
import os

import pytest

from benchmark import testbed
from benchmark.__main__ import main
from benchmark.failover import lab
from benchmark.tunnels import user_space
from lab.programs import BUILD

pytestmark = pytest.mark.usefixtures("root")


def test_the_topic_runs_and_is_reported(tmp_path, monkeypatch):
    usual = lab.cluster_section
    monkeypatch.setattr(lab, "cluster_section", lambda: usual() | {"dead-ms": 500})
    assert main(["ipsec-ike", "--quick", "--failovers", "2", "--out", str(tmp_path)]) == 0
    tables = json.loads((tmp_path / "results.json").read_text())["topics"]["ipsec-ike"]["tables"]
    shared_key, certificates, many, pair = (
        {row["label"]: row["figures"]["Turnpike"]["value"] for row in table["rows"]}
        for table in tables
    )
    assert [one["Connections broken"] for one in (shared_key, certificates, pair)] == [0, 0, 0]
    assert many["Tunnels that carry traffic"] == 10
    assert pair["Worst gap at any time"] >= pair["Planned: median gap"] > 0


@pytest.mark.filterwarnings("ignore:strongSwan had a queue")
@pytest.mark.parametrize("frame_size", [64, 1518])
def test_strongswans_own_esp_is_measured(frame_size):
    cpus = sorted(os.sched_getaffinity(0))
    assert user_space.esp_rate(testbed.memif(BUILD, cpus[:1], cpus[-1:]), frame_size, 0.3) > 0
