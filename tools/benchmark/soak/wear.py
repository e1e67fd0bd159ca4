"""The firewall of the soak, and all that is done to it."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..defence import FEED, Defended, every_screen, host_text, write_feed
from ..testbed import Testbed
from ..trials import Run
from ..workload import Case, Siege
from .hostile import FLOOD, Attacker
from .packets import write_playback

CASE = Case(sessions=2000, protocol="tcp", policies=100, logging=True)
SIEGE = Siege(open=20_000, honest=2000, forged=100_000)
SIEGE_SECONDS = 0.5
TIMEOUT_SECONDS = 4
FEED_ENTRIES = 20_000

TIMEOUTS = ("tcp-opening", "tcp-established", "tcp-closing", "tcp-closed", "udp", "icmp", "other")
THRESHOLDS = {
    "syn-flood": 2 * CASE.sessions,
    "udp-flood": FLOOD // 2,
    "icmp-flood": FLOOD // 8,
    "port-scan": 50,
    "address-sweep": 50,
    "source-sessions": 40,
    "destination-sessions": FLOOD // 4,
    "header-chain": 3,
}
# Every honest connection goes to one server.
LENIENT = THRESHOLDS | {"destination-sessions": 20_000}


@dataclass(eq=False)
class Soaked(Defended):
    """It has both families, lets more in, and forgets soon."""

    # jemalloc would count what its threads keep for later as allocated.
    launcher = ("env", "MALLOC_CONF=tcache:false")

    def configuration(self, testbed: Testbed, case: Case) -> dict[str, Any]:
        configuration = super().configuration(testbed, case)
        ipv6 = super().configuration(testbed, replace(case, ipv6=True))
        for name, interface in configuration["interfaces"].items():
            interface["addresses"] += ipv6["interfaces"][name]["addresses"]
        for key in ("routes", "neighbors"):
            configuration[key] += ipv6[key]
        services = ["ping", "https", "quic", "udp/1024-65535"]
        configuration["policies"].append(
            {"name": "more", "from": ["inside"], "service": services, "action": "permit"}
        )
        return configuration | {"flow": {"timeouts": dict.fromkeys(TIMEOUTS, TIMEOUT_SECONDS)}}


FIREWALL = Soaked(every_screen(LENIENT), denies_feed=True, spare_sessions=100_000)
VARIANTS = (
    replace(FIREWALL, screens=every_screen(THRESHOLDS)),
    replace(FIREWALL, screens=every_screen(THRESHOLDS, "alarm")),
    replace(FIREWALL, screens={}, denies_feed=False),
    FIREWALL,
)


class Wear:
    def __init__(self, run: Run, seed: int) -> None:
        self._run = run
        self._folder = Path(run.turnpike.folder)
        self._chance = random.Random(seed)
        self._attackers = [Attacker(random.Random(seed), ipv6) for ipv6 in (False, True)]
        self._clients = sorted(run.case.clients())
        self.done: Counter[str] = Counter()

    def open_sessions(self) -> None:
        """Raises unless the firewall forwards them all rightly."""
        self._run.drain()
        self._run.open()

    def apply(self, seconds: float) -> None:
        """Makes every change at least once, and leaves the configuration as it was found."""
        self.open_sessions()
        self._send()
        deadline = time.monotonic() + seconds
        self._turn()
        while time.monotonic() < deadline:
            self._turn()
        self._empty_feed()

    def _turn(self) -> None:
        """Traffic goes on for as long as the changes take."""
        with ThreadPoolExecutor() as pool:
            managing = pool.submit(self._manage)
            while not managing.done():
                self._send()
            managing.result()

    def _send(self) -> None:
        path = self._folder / "hostile"
        with self._run.under_siege(SIEGE, SIEGE_SECONDS, patience=0.02) as outcome:
            write_playback(path, (one for side in self._attackers for one in side.everything()))
        self.done["hostile packets"] += self._run.play(path).sent
        self.done["forged SYNs"] += outcome[0].events["forged-sent"]
        self.done["honest connections"] += outcome[0].events["honest-succeeded"]

    def _manage(self) -> None:
        for variant in VARIANTS:
            self._commit(variant)
            self._change_feed()
            self._block()
            time.sleep(SIEGE_SECONDS)

    def _commit(self, variant: Soaked) -> None:
        case = self._run.case
        if variant is not FIREWALL:
            case = replace(case, policies=self._chance.randrange(2, 2 * case.policies))
        self._run.turnpike.commit(variant.configuration(self._run.testbed, case))
        self.done["commits"] += 1

    def _change_feed(self) -> None:
        listed, added = self._chance.sample(self._clients, 2)
        path, count = self._folder / "feed.txt", self._chance.randrange(2, FEED_ENTRIES)
        write_feed(path, count, self._run.case, [listed], seed=count)
        self._ask("feed changes", "feed", "load", FEED, str(path))
        self._ask("feed changes", "feed", "add", FEED, host_text(added))
        self._ask("feed changes", "feed", "remove", FEED, host_text(listed))

    def _empty_feed(self) -> None:
        """An empty list would be refused as a failed download."""
        path, last = self._folder / "feed.txt", host_text(self._clients[0])
        path.write_text(last)
        self._ask("feed changes", "feed", "load", FEED, str(path))
        self._ask("feed changes", "feed", "remove", FEED, last)

    def _block(self) -> None:
        lapsing, lifted = map(host_text, self._chance.sample(self._clients, 2))
        self._ask("blocks", "block", lapsing, "--for", "1s")
        self._ask("blocks", "block", lifted, "--for", "1h")
        self._run.turnpike.ask("unblock", lifted)

    def _ask(self, kind: str, *words: str) -> None:
        self._run.turnpike.ask(*words)
        self.done[kind] += 1
