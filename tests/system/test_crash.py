"""turnpiked is killed at random moments in a commit. TURNPIKE_KILLS says how often."""

import os
import random
import time

from daemons import running, with_policies

KILLS = int(os.environ.get("TURNPIKE_KILLS", "20"))
POLICIES = 1000


def test_a_kill_leaves_the_old_or_the_new_configuration_whole(root, tmp_path):
    dice = random.Random(1)
    with running(tmp_path, with_policies("first")) as daemons:
        old = with_policies("old", POLICIES)
        started = time.monotonic()
        daemons.call("config.commit", config=old)
        duration = time.monotonic() - started
        for kill in range(KILLS):
            new = with_policies(f"kill{kill}-", POLICIES)
            with daemons.sending("config.commit", {"config": new}):
                time.sleep(dice.uniform(0, 1.5 * duration))
                daemons.kill("turnpiked")
            daemons.start("turnpiked")
            found = daemons.settled()
            assert found in (old, new)
            old = found
