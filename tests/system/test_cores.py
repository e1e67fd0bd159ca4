"""Every way to share the two roles between two CPUs."""

import contextlib
import os
from pathlib import Path

import pytest

from lab.network import MASQUERADE, SERVER, lab_config
from lab.traffic import Tcp, Udp

CPUS = sorted(os.sched_getaffinity(0))[:2]
LAYOUTS = {
    "one-loop": (CPUS[:1], CPUS[:1]),
    "a-cpu-each": (CPUS[1:], CPUS[:1]),
    "two-express": (CPUS, CPUS[:1]),
    "two-slow": (CPUS[:1], CPUS),
    "two-of-both": (CPUS, CPUS),
}
# Enough that each queue and each slow core is all but sure to get some.
FLOWS = 24

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module", params=LAYOUTS)
def config(request):
    express, slow = LAYOUTS[request.param]
    dataplane = {"express-cpus": express, "slow-cpus": slow, "max-sessions": 4096}
    return lab_config(dataplane=dataplane, nat={"source": [MASQUERADE]})


@pytest.mark.parametrize(("protocol", "size"), [(Tcp, 50_000), (Udp, 4000)])
def test_many_flows_share_one_table(network, firewall, version, protocol, size):
    before = firewall.status()["sessions"]["opened"]
    ends = (network.client, network.server, (SERVER[version], 5000))
    with contextlib.ExitStack() as stack:
        talks = [stack.enter_context(protocol(*ends)).open() for _ in range(FLOWS)]
        assert all(talk.echo() and talk.echo(size) for talk in talks)
    assert firewall.status()["sessions"]["opened"] == before + FLOWS


def test_each_cpu_has_a_pinned_thread(firewall, config):
    threads = Path(f"/proc/{firewall.status()['dataplane']['pid']}/task").iterdir()
    affinities = [os.sched_getaffinity(int(thread.name)) for thread in threads]
    for cpu in config["dataplane"]["express-cpus"] + config["dataplane"]["slow-cpus"]:
        assert {cpu} in affinities
