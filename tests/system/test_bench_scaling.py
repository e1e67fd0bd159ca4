"""The pipeline on two real threads, with traffic made in memory. Nothing asserts a speed."""

import os

import pytest

from benchmark import options
from benchmark.bench import Bench
from benchmark.errors import BenchError
from benchmark.topics import scaling

CPUS = sorted(os.sched_getaffinity(0))[-2:]


@pytest.fixture
def bench():
    return Bench(options.make_testbed(options.parse([])), 1, quick=True, trial_seconds=0.05)


@pytest.mark.parametrize("load", scaling.LOADS)
def test_cores_that_share_a_table_finish_every_session_and_drop_nothing(bench, load):
    assert scaling.measure(bench, scaling.LOADS[load], [CPUS]).value > 0


def test_a_firewall_that_drops_gets_no_figure(bench, monkeypatch):
    monkeypatch.setattr(scaling, "SERVICE_PORT", 9)
    with pytest.raises(BenchError, match="did not finish"):
        scaling.measure(bench, scaling.CONNECTIONS, [CPUS[:1]])
