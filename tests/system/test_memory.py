"""What max-sessions costs, measured from outside the data plane."""

import pytest

from lab.firewall import Firewall
from lab.network import null_config
from lab.programs import process_field

BYTES_PER_SESSION = 256
# Two wings of one cache line each. Less would mean that memory is left untouched until traffic
# needs it, and that this measurement misses it.
LEAST_BYTES_PER_SESSION = 128
FEW_SESSIONS = 1024


def resident_bytes(network, max_sessions):
    config = null_config(dataplane={"max-sessions": max_sessions})
    for interface in config["interfaces"].values():
        interface["addresses"] = [text for text in interface["addresses"] if ":" not in text]
    with Firewall(network.chassis) as firewall:
        firewall.start(config)
        status = firewall.status()
        assert status["sessions"]["max"] == max_sessions
        pid = status["dataplane"]["pid"]
        # Hugepages, where the machine has some, are not part of the resident size.
        return 1024 * sum(int(process_field(pid, name)) for name in ("VmRSS", "HugetlbPages"))


@pytest.fixture(scope="module")
def baseline(network):
    return resident_bytes(network, FEW_SESSIONS)


# Just past a power of two is the worst case for anything that rounds up to one.
@pytest.mark.parametrize("max_sessions", [1_000_000, 2**19 + 1])
def test_ipv4_session_fits_its_budget(network, baseline, max_sessions):
    each = (resident_bytes(network, max_sessions) - baseline) / (max_sessions - FEW_SESSIONS)
    assert LEAST_BYTES_PER_SESSION <= each <= BYTES_PER_SESSION
