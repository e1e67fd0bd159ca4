"""What the tests of IKE add to the benchmark's lab of sites."""

import os

from benchmark import testbed
from benchmark.tunnels import lab as labs
from lab.programs import BUILD
from lab.waiting import wait_until

GIVING_UP = 60  # Seconds, for what may come only after IKE has repeated a message several times.


def lab_on_this_machine():
    cpus = sorted(os.sched_getaffinity(0))
    return labs.running(testbed.memif(BUILD, cpus[:1], cpus[-1:]))


def wait_for_traffic(lab, one, other, version=4):
    """Until each site's host can begin an exchange with the other's."""
    wait_until(lambda: lab.answers(one, other.host(version)), f"a way to {other.name}", GIVING_UP)
    wait_until(lambda: lab.answers(other, one.host(version)), f"a way to {one.name}")
