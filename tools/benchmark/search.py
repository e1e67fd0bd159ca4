"""RFC 2544's search for throughput: the highest rate at which a device loses next to nothing."""

from collections.abc import Callable
from dataclasses import dataclass

LOSS_LIMIT = 0.001 / 100
RESOLUTION = 0.01
KEPT_UP = 0.995  # Of the rate that a trial asked for.
HEADROOM = 1.1  # How much faster than its first trial a link without a line rate may turn out.
MOST_TRIALS = 24


@dataclass(frozen=True)
class Trial:
    rate: float  # What was really sent, which a generator that waits or lags leaves lower.
    loss: float  # As a share of that.
    generator_limited: bool = False


def throughput(attempt: Callable[[float | None], Trial], line_rate: float | None) -> Trial | None:
    """Returns the fastest trial that lost little enough, if any did.

    `attempt` offers a rate, or with None as much as it can.
    """
    first = attempt(line_rate)
    trial, asked = first, line_rate or first.rate * HEADROOM
    low, high = 0.0, asked
    best = None
    for remaining in reversed(range(MOST_TRIALS)):
        passed = trial.loss <= LOSS_LIMIT
        if passed and (best is None or trial.rate > best.rate):
            best = trial
        if passed and trial.rate >= asked * KEPT_UP:
            low = asked
        else:
            # A trial that fell behind without loss still proves the rate that it reached.
            low, high = max(low, trial.rate if passed else 0), asked
        if high - low <= high * RESOLUTION or not remaining:
            break
        asked = (low + high) / 2
        trial = attempt(asked)
    # Only at full speed does it show which of the two is the slower.
    return Trial(best.rate, best.loss, first.generator_limited) if best else None
