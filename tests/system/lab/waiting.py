"""Waiting for a condition, in place of sleeping."""

import time

# Seconds. Only a failing test waits this long, so it is generous enough for a busy machine.
PATIENCE = 20


def wait_until(condition, what, patience=PATIENCE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value
