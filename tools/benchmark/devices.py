"""The devices that can be measured. Each is set up afresh for a case."""

import contextlib
import json
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .errors import BenchError, UnavailableError
from .hosts import Host, Operator, Program
from .testbed import Testbed, dpdk_options, is_pci
from .workload import CLIENTS, POOL, SIDES, Case, Rule, rules


@dataclass(frozen=True)
class Instance:
    """A device while it runs."""

    testbed: Testbed

    def own_account(self) -> str:
        """What the device says that it dropped, if it can tell."""
        return ""

    def caveats(self) -> list[str]:
        """What a reader of its figures should know."""
        return []


class Device:
    name: str
    is_firewall = True  # If not, it is a wire: it neither routes, translates nor refuses.
    is_transparent = False  # A firewall that is not routed to, and leaves frames as they are.

    def view_of(self, case: Case) -> Case:
        """The case without what makes no difference to this device, to measure it only once."""
        return case

    def running(self, testbed: Testbed, case: Case) -> contextlib.AbstractContextManager[Instance]:
        raise NotImplementedError


def _vector_options(testbed: Testbed) -> list[str]:
    """Allows the cards' drivers AVX-512 wherever Turnpike does, or the ratio would flatter it."""
    host = testbed.device_host
    if not any(map(is_pci, testbed.device_ports)):
        return []
    is_wide = isinstance(host, Operator) or "avx512_vbmi2" in host.run("cat /proc/cpuinfo").split()
    return ["--force-max-simd-bitwidth=512"] if is_wide else []


class Testpmd(Device):
    name = "testpmd"
    is_firewall = False

    def view_of(self, case: Case) -> Case:
        return Case(case.sessions, case.protocol, case.ipv6, nat=False)

    @contextlib.contextmanager
    def running(self, testbed: Testbed, case: Case) -> Iterator[Instance]:
        host, cores = testbed.device_host, len(testbed.device_cpus)
        command = [
            *("stdbuf", "--output=L", "dpdk-testpmd"),
            *dpdk_options(host, testbed.device_ports, testbed.device_cpus, 64 + 32 * cores),
            *_vector_options(testbed),
            *("--", "--forward-mode=macswap", "--burst=64", "--rxd=2048", "--txd=1024"),
            *(f"--{option}={cores}" for option in ("nb-cores", "rxq", "txq")),
            f"--total-num-mbufs={8192 * cores}",
            *("--no-mlockall", "--no-lsc-interrupt", "--disable-link-check"),
            "--stats-period=3600",  # Without a period, it would wait for a key.
        ]
        with host.running(Program(self.name, command, ready="packet forwarding - ports")):
            yield Instance(testbed)


@dataclass(frozen=True)
class TurnpikeInstance(Instance):
    folder: str

    def command(self, *words: str) -> str:
        """A command line for the device's host."""
        return shlex.join(self.arguments(*words))

    def arguments(self, *words: str) -> list[str]:
        return [self.testbed.turnpike, *words, "--state-dir", f"{self.folder}/state"]

    def ask(self, *words: str) -> Any:
        return json.loads(self.testbed.device_host.run(self.command(*words, "--json")))

    def commit(self, configuration: dict[str, Any]) -> None:
        host, path = self.testbed.device_host, f"{self.folder}/next.json"
        assert isinstance(host, Host)
        host.write(path, json.dumps(configuration))
        self.ask("commit", path)

    def drops(self) -> Counter[str]:
        """By reason, of those that have occurred."""
        drops = self.ask("show", "drops")["drops"]
        return Counter({drop["reason"]: drop["packets"] for drop in drops if drop["packets"]})

    def own_account(self) -> str:
        try:
            counts = [f"{packets:,} {reason}" for reason, packets in self.drops().items()]
        except (BenchError, UnavailableError):
            return ""
        return f"it counts these drops: {', '.join(counts) or 'none'}"

    def caveats(self) -> list[str]:
        try:
            status = self.ask("status")
        except UnavailableError:
            return []
        caveats = []
        if not status["dataplane"]["hugepages"]:
            caveats.append("Turnpike ran without hugepages, which slows it with many sessions.")
        if status["events"]["lost"]:
            caveats.append(
                "Turnpike made events faster than it could write them, and counted some as lost: "
                "figures with logging are for forwarding, not for a complete log."
            )
        return caveats


@contextlib.contextmanager
def run_turnpike(
    testbed: Testbed, configuration: dict[str, Any], launcher: tuple[str, ...] = ()
) -> Iterator[TurnpikeInstance]:
    program = Program(
        Turnpike.name,
        [*launcher, testbed.turnpike, "run", "turnpike.json", "--state-dir", "state"],
        ready="turnpike: ready",
        files={"turnpike.json": json.dumps(configuration)},
    )
    with testbed.device_host.running(program) as folder:
        yield TurnpikeInstance(testbed, folder)


class Turnpike(Device):
    name = "Turnpike"
    launcher: tuple[str, ...] = ()  # Goes before its command.

    def running(
        self, testbed: Testbed, case: Case
    ) -> contextlib.AbstractContextManager[TurnpikeInstance]:
        return run_turnpike(testbed, self.configuration(testbed, case), self.launcher)

    def configuration(self, testbed: Testbed, case: Case) -> dict[str, Any]:
        cpus = list(testbed.device_cpus)
        dataplane = {
            "express-cpus": cpus,
            "slow-cpus": cpus,
            "idle": "spin",
            "max-sessions": case.sessions + max(case.sessions // 8, 1024),
        }
        return {
            "version": 1,
            "dataplane": dataplane,
            **_network(testbed, case),
            **_policies(case),
            **(_source_nat(case) if case.nat else {}),
        }


def _network(testbed: Testbed, case: Case) -> dict[str, Any]:
    return {
        "ports": {
            side.name: {"device": port, "mac": side.device_mac}
            for side, port in zip(SIDES, testbed.device_ports, strict=True)
        },
        "zones": {side.name: {} for side in SIDES},
        "interfaces": {
            side.name: {
                "port": side.name,
                "zone": side.name,
                "addresses": [case.device_address(side)],
            }
            for side in SIDES
        },
        "neighbors": [
            {
                "interface": side.name,
                "address": case.generator_address(side),
                "mac": side.generator_mac,
            }
            for side in SIDES
        ],
        "routes": [
            {"prefix": str(case.network(side.behind)), "via": case.generator_address(side)}
            for side in SIDES
        ],
    }


def _policies(case: Case) -> dict[str, Any]:
    addresses = {}

    def policy(number: int, rule: Rule) -> dict[str, Any]:
        addresses[f"clients-{number}"] = [str(case.network(rule.source))]
        addresses[f"servers-{number}"] = [str(case.network(rule.destination))]
        return {
            "name": f"rule-{number}",
            "from": ["inside"],
            "to": ["outside"],
            "source": [f"clients-{number}"],
            "destination": [f"servers-{number}"],
            "service": [f"{rule.protocol}/{rule.first_port}-{rule.last_port}"],
            "action": "permit" if rule.permit else "deny",
            **({"express": "off"} if rule.permit and not case.express else {}),
            **({"log": ["open", "close"]} if rule.permit and case.logging else {}),
        }

    policies = [policy(number, rule) for number, rule in enumerate(rules(case.policies), 1)]
    return {"addresses": addresses, "policies": policies}


def _source_nat(case: Case) -> dict[str, Any]:
    rule = {
        "name": "clients",
        "to": ["outside"],
        "source": [str(case.network(CLIENTS))],
        "translate": {"pool": "public"},
    }
    return {
        "nat": {"pools": {"public": {"addresses": [str(case.network(POOL))]}}, "source": [rule]}
    }


TURNPIKE = Turnpike()
TESTPMD = Testpmd()
