import contextlib
import json
import shlex
import warnings
from dataclasses import dataclass, replace
from typing import Any

from ..bench import Bench, Readings, Topic, tick
from ..devices import Turnpike
from ..errors import UnavailableError
from ..hosts import HERE
from ..results import Figure, Row, Section, Table, Target, best_of
from ..testbed import Testbed, dpdk_options, require_memif
from ..trials import TUNNEL_BATCH, WARM_UP_SECONDS, Run
from ..tunnels import user_space
from ..workload import BRANCH_SERVERS, CLIENTS, FIRST_SPI, PEERS, SERVICE_PORT, SIDES, Case, Frames

CRYPTO_ALONE = "tools/benchmark/in_memory/crypto-alone"

TUNNELS = 10_000
SMALL, LARGE, FULL = 64, 1400, 1518
DIRECTIONS = ("encrypting", "decrypting")

ETHERNET_OVERHEAD = 18
ESP_TRAILER = 2
ESP_ALIGNMENT = 4

ONE, MANY, ALONE, STRONGSWAN = "one tunnel", "many tunnels", "crypto device", "strongSwan"


class Hub(Turnpike):
    """Its tunnels are as generator/peer.h expects them."""

    def configuration(self, testbed: Testbed, case: Case) -> dict[str, Any]:
        plain = super().configuration(testbed, case)
        tunnels = {f"branch-{number}": self.tunnel(number) for number in range(case.tunnels)}
        routes = [
            {"prefix": str(CLIENTS), "via": case.generator_address(SIDES[0])},
            {"prefix": str(PEERS), "via": case.generator_address(SIDES[1])},
            *(
                {"prefix": f"{server}/32", "via": f"interface/{name}"}
                for name, server in zip(tunnels, BRANCH_SERVERS, strict=False)
            ),
        ]
        policy = {
            "name": "to-branches",
            "from": ["inside"],
            "to": ["branches"],
            "service": [f"udp/{SERVICE_PORT}"],
            "action": "permit",
        }
        return plain | {
            "zones": plain["zones"] | {"branches": {}},
            "interfaces": plain["interfaces"] | tunnels,
            "routes": routes,
            "addresses": {},
            "policies": [policy],
        }

    def tunnel(self, number: int) -> dict[str, Any]:
        def direction(spi: int) -> dict[str, Any]:
            return {"spi": spi, "encryption-key": f"{spi:08x}" * 9}

        spi = FIRST_SPI + 2 * number
        return {
            "zone": "branches",
            "mtu": FULL - ETHERNET_OVERHEAD,
            "tunnel": {
                "interface": "outside",
                "peer": str(PEERS[number]),
                "selectors": [{"local": str(CLIENTS), "remote": f"{BRANCH_SERVERS[number]}/32"}],
                "manual": {"outbound": direction(spi), "inbound": direction(spi + 1)},
            },
        }


def measure_turnpike(run: Run, seconds: float) -> Readings:
    """Encrypting comes first, because it opens the sessions."""
    readings = {}
    for size in (LARGE, SMALL, FULL):
        for direction in DIRECTIONS:
            frames, decrypting = Frames.of(size), direction == "decrypting"
            run.through_tunnels(frames, WARM_UP_SECONDS, decrypting)
            counts = run.through_tunnels(frames, seconds, decrypting)
            readings[f"{direction} {size}"] = Figure(
                counts.checked / counts.seconds / 1e6, "Mpps", counts.device_was_waiting
            )
            if run.case.tunnels == 1:
                lone = run.through_tunnels(frames, seconds / 4, decrypting, batch=1)
                readings[f"latency {direction} {size}"] = Figure.duration(lone.median_latency, "µs")
        tick()
    return readings


def measure_alone(testbed: Testbed, seconds: float) -> Readings:
    readings: Readings = {}
    for size in (LARGE, SMALL):
        text = size - ETHERNET_OVERHEAD + ESP_TRAILER
        command = [
            str(testbed.build / CRYPTO_ALONE),
            *dpdk_options(HERE, ["crypto_aesni_mb"], testbed.device_cpus, 32),
            *("--", str(text + -text % ESP_ALIGNMENT), f"{seconds * 1000:.0f}"),
        ]
        rates = json.loads(HERE.run(shlex.join(command)).splitlines()[-1])
        readings |= {f"{one} {size}": Figure(rates[one] / 1e6, "Mpps") for one in DIRECTIONS}
    return readings


def one_core(testbed: Testbed) -> Testbed:
    return replace(
        testbed, generator_cpus=testbed.generator_cpus[:1], device_cpus=testbed.device_cpus[:1]
    )


def measure_strongswan(testbed: Testbed, seconds: float, caveats: list[str]) -> Readings:
    """The other figures do not need it, so its absence is only a caveat."""
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", UserWarning)
        try:
            rate = user_space.esp_rate(testbed, LARGE, seconds)
        except UnavailableError as reason:
            caveats.append(f"strongSwan was not measured: {reason}.")
            return {}
    limits = [doubt.message for doubt in doubts if doubt.category is UserWarning]
    caveats.extend(f"{limit}, so the ratio to it may be too high." for limit in limits)
    return {f"encrypting {LARGE}": Figure(rate / 1e6, "Mpps", bool(limits))}


def take_turns(
    bench: Bench, cases: dict[str, Case], seconds: float, caveats: list[str]
) -> dict[str, Readings]:
    """One round, by subject. One that failed has no readings."""
    testbed, hub = one_core(bench.testbed), Hub()
    results = bench.compare(
        cases,
        lambda run: measure_turnpike(run, seconds),
        devices=[hub],
        rounds=1,
        rewire=lambda _: contextlib.nullcontext(testbed),
    )
    return {label: readings[hub.name] for label, readings in results.readings.items()} | {
        ALONE: measure_alone(testbed, seconds / 2),
        STRONGSWAN: measure_strongswan(testbed, seconds, caveats),
    }


@dataclass(frozen=True)
class Rounds:
    taken: list[dict[str, Readings]]

    def best(self, subject: str, reading: str) -> Figure | None:
        if not all(one[subject] for one in self.taken):
            return None
        return best_of(one[subject][reading] for one in self.taken)

    def row(self, subjects: dict[str, str], direction: str, size: int, kind: str = "") -> Row:
        """`subjects` are by the headings of their columns."""
        reading = f"{kind} {direction} {size}".lstrip()
        figures = {heading: self.best(subject, reading) for heading, subject in subjects.items()}
        return Row(f"{direction}, {size} bytes", figures)

    def rows(self, subjects: dict[str, str], sizes: tuple[int, ...], kind: str = "") -> list[Row]:
        return [self.row(subjects, way, size, kind) for size in sizes for way in DIRECTIONS]


def against_target(row: Row, comparison: str, least: float) -> Row:
    (ratio,) = row.ratios().values()
    limited = bool(row.own and row.own.generator_limited)
    figure = None if ratio is None else Figure(ratio, "", limited, target=Target("≥", least))
    return Row(f"{comparison}, {row.label}", {"Ratio": figure})


def tables(rounds: Rounds, many: str) -> list[Table]:
    own = {Hub.name: ONE}
    to_alone, to_one = own | {ALONE: ALONE}, {many: MANY, ONE: ONE}
    beside_strongswan = rounds.row(own | {STRONGSWAN: STRONGSWAN}, "encrypting", LARGE)
    targets = [
        against_target(row, comparison, least)
        for comparison, rows, least in (
            ("To the crypto device", rounds.rows(to_alone, (LARGE,)), 0.6),
            ("To strongSwan", [beside_strongswan], 10),
            (f"{many} to one", rounds.rows(to_one, (LARGE,)), 0.7),
        )
        for row in rows
    ]
    return [
        Table("Beside the crypto device", "Load", rounds.rows(to_alone, (LARGE, SMALL)), "ratios"),
        Table("Beside strongSwan's ESP in user space", "Load", [beside_strongswan]),
        Table("Many tunnels", "Load", rounds.rows(to_one, (LARGE, SMALL))),
        Table("Full frames in two fragments, without loss", "Load", rounds.rows(to_one, (FULL,))),
        Table("A lone frame's latency", "Load", rounds.rows(own, (SMALL, LARGE, FULL), "latency")),
        Table("The targets", "Comparison", targets),
    ]


def run(bench: Bench) -> Section:
    require_memif(bench.testbed)
    count, seconds = bench.sessions(TUNNELS), bench.seconds(1)
    one = Case(sessions=count, policies=2, nat=False, tunnels=1)
    cases = {ONE: one, MANY: replace(one, tunnels=count)}
    caveats: list[str] = []
    rounds = Rounds([take_turns(bench, cases, seconds, caveats) for _ in range(bench.rounds)])
    return Section(
        f"One core with both roles carries {count:,} UDP sessions through one tunnel, or through "
        "as many tunnels, each with its own peer, route, selector and manual AES-256-GCM keys. "
        "The replay window is the default. Sizes are those of the clear frames, and the tunnels' "
        "`mtu` is 1500. The generator plays the peers. It makes a batch of up to "
        f"{TUNNEL_BATCH:,} frames, times it from the first one sent to the last one received, and "
        "then decrypts and checks every packet; none may be lost. Latency is the median for a "
        "batch of one, and includes the generator's sending and receiving. The crypto device is "
        "`crypto_aesni_mb` on the same CPU, with one key and one burst that stays in the cache. "
        "strongSwan's charon has that CPU too, and encrypts one flow from a tun device into UDP.",
        tables(rounds, f"{count:,} tunnels"),
        caveats,
    )


TOPIC = Topic("ESP on one core, beside the crypto device and strongSwan; 10,000 tunnels", run)
