from dataclasses import replace
from typing import Any

from ..bench import Bench, Readings, Topic
from ..devices import Turnpike
from ..results import Section, Table
from ..testbed import Testbed
from ..trials import Run
from ..workload import SIDES, Case


class Routed(Turnpike):
    name = "routed"


class Transparent(Turnpike):
    is_transparent = True

    def __init__(self, name: str, mode: str) -> None:
        self.name, self.mode = name, mode

    def configuration(self, testbed: Testbed, case: Case) -> dict[str, Any]:
        members = {
            side.name: {"port": side.name, "zone": side.name, "bridge": "across"} for side in SIDES
        }
        return super().configuration(testbed, case) | {
            "bridges": {"across": {"mode": self.mode, "mirror-link": False}},
            "interfaces": members,
            "neighbors": [],
            "routes": [],
        }


def run(bench: Bench) -> Section:
    udp, seconds = replace(bench.headline_case(), nat=False), bench.seconds(1)
    tcp = replace(udp, protocol="tcp")

    def packets(run: Run) -> Readings:
        run.open()
        return {"rate": run.packet_rate(seconds)}

    devices = (Transparent("bridge", "learning"), Transparent("wire", "wire"), Routed())
    rows = [
        *bench.compare({"UDP": udp, "TCP": tcp}, packets, devices).rows("rate"),
        *bench.compare(
            {"TCP connections": tcp}, lambda run: {"rate": run.connections()}, devices
        ).rows("rate"),
    ]
    return Section(
        f"The headline's {udp.sessions:,} sessions and {udp.policies:,} policies without NAT, "
        "through a learning bridge, a wire and two routed interfaces. The bridge has one station "
        "on each side.",
        [Table("Transparent beside routed", "Load", rows, "ratios")],
    )


TOPIC = Topic("a bridge and a wire beside routed interfaces", run)
