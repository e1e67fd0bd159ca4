"""The generator as the peer of real tunnels. Nothing asserts a speed."""

import pytest

from benchmark import options, trials
from benchmark.bench import Bench
from benchmark.errors import DeviceFaultError, UnavailableError
from benchmark.topics import ipsec_speed
from benchmark.topics.ipsec_speed import DIRECTIONS, FULL, LARGE, SMALL, Hub
from benchmark.workload import Case, Frames

TINY = Case(sessions=40, policies=2, nat=False, tunnels=20)
BATCH = 100
SECONDS = 0.01


@pytest.fixture
def memif():
    return options.make_testbed(options.parse([]))


class WithWrongKey(Hub):
    def __init__(self, direction):
        self.direction = direction

    def tunnel(self, number):
        interface = super().tunnel(number)
        if number == TINY.tunnels - 1:
            interface["tunnel"]["manual"][self.direction]["encryption-key"] = "5a" * 36
        return interface


def cross_both_ways(trial, size):
    for decrypting in (False, True):
        yield trial.through_tunnels(Frames.of(size), SECONDS, decrypting, BATCH)


def test_every_tunnel_carries_every_size_both_ways(memif):
    with trials.start(memif, Hub(), TINY) as trial:
        for size, fragments in ((SMALL, 1), (LARGE, 1), (FULL, 2)):
            sealed, opened = cross_both_ways(trial, size)
            assert sealed.received == fragments * sealed.checked >= BATCH
            assert opened.received == opened.checked >= BATCH
        tunnels = trial.turnpike.ask("show", "tunnels")["tunnels"]
    assert len(tunnels) == TINY.tunnels
    assert all(one[way]["packets"] for one in tunnels for way in ("sent", "received"))


@pytest.mark.parametrize(
    ("direction", "fault"), [("outbound", "not genuine ESP"), ("inbound", "were lost")]
)
def test_one_wrong_key_gets_no_figure(memif, direction, fault):
    with (
        pytest.raises(DeviceFaultError, match=fault),
        trials.start(memif, WithWrongKey(direction), TINY) as trial,
    ):
        list(cross_both_ways(trial, LARGE))


def test_the_crypto_device_alone_verifies_what_it_encrypts(memif):
    readings = ipsec_speed.measure_alone(memif, SECONDS)
    assert set(readings) == {f"{way} {size}" for way in DIRECTIONS for size in (SMALL, LARGE)}
    assert all(figure.value > 0 for figure in readings.values())


def test_without_strongswan_the_other_targets_are_still_judged(memif, monkeypatch):
    def absent(*_):
        raise UnavailableError("it needs a package")

    monkeypatch.setattr(ipsec_speed.user_space, "esp_rate", absent)
    section = Bench(memif, 1, quick=True, trial_seconds=SECONDS).run(ipsec_speed.TOPIC)
    assert section.faults == []
    assert "strongSwan was not measured: it needs a package." in section.caveats
    targets = [row.own and row.own.target.value for row in section.tables[-1].rows]
    assert targets == [0.6, 0.6, None, 0.7, 0.7]
