import contextlib
from collections.abc import Iterator
from dataclasses import replace

from ..bench import Bench, Readings, Topic, packet_rate
from ..devices import TESTPMD, TURNPIKE, Device, Instance
from ..errors import UnavailableError
from ..results import Section, Table
from ..testbed import Testbed, veth
from ..trials import Run
from ..workload import CLIENTS, POOL, SIDES, Case, rules

METHOD = """All three devices sit between the same veth pairs, with the same traffic. nftables has \
conntrack, the same {policies:,} rules in the same order behind one that accepts established \
flows, and the same NAT. Frames have 64 bytes and go as fast as the device takes them.

**What is fair.** Each device has one CPU for everything, the kernel's part included: receive \
packet steering moves a frame there as it arrives, and that CPU also hands it to the generator.

**What is not.** Turnpike and testpmd reach a veth through packet sockets, which costs them copies \
and system calls that the kernel is spared; testpmd shows how much. They also keep their CPU busy \
when idle. nftables tries its rules one by one for a new flow, where sets written by hand could be \
faster, and it has no flowtable. None of this tells how either does on a network card."""


class Nftables(Device):
    """It undoes nothing, so it needs a namespace that lasts for just one run."""

    name = "nftables"

    @contextlib.contextmanager
    def running(self, testbed: Testbed, case: Case) -> Iterator[Instance]:
        run = testbed.device_host.run
        for side in SIDES:
            neighbor = case.generator_address(side)
            run(f"""ip link set {side.name} address {side.device_mac}
                ip address add {case.device_address(side)} dev {side.name}
                ip neighbour add {neighbor} lladdr {side.generator_mac} dev {side.name}
                ip route add {side.behind} via {neighbor}""")
        run(f"nft --file - <<'END'\n{ruleset(case)}\nEND\nsysctl --quiet net.ipv4.ip_forward=1")
        yield Instance(testbed)


def ruleset(case: Case) -> str:
    policies = "\n".join(
        f"ip saddr {rule.source} ip daddr {rule.destination} {rule.protocol} dport "
        f"{rule.first_port}-{rule.last_port} {'accept' if rule.permit else 'drop'}"
        for rule in rules(case.policies)
    )
    return f"""table ip firewall {{
        chain outward {{
            {policies}
        }}
        chain forward {{
            type filter hook forward priority filter; policy drop
            ct state established,related accept
            ct state new iifname inside oifname outside jump outward
        }}
        chain translate {{
            type nat hook postrouting priority srcnat
            oifname outside ip saddr {CLIENTS} snat to {POOL[0]}-{POOL[-1]} persistent
        }}
    }}"""


def run(bench: Bench) -> Section:
    if bench.testbed.link != "memif":
        raise UnavailableError("it runs on one machine, without --ports")
    # More would not fit Linux's usual limit on connections, which is the whole machine's setting.
    udp, seconds = Case(sessions=bench.sessions(10_000)), bench.seconds(1)
    devices = (TURNPIKE, Nftables(), TESTPMD)

    def measure(run: Run) -> Readings:
        if run.case.protocol == "tcp":
            return {"rate": run.connections()}
        return packet_rate(seconds)(run)

    tcp = replace(udp, protocol="tcp", sessions=bench.sessions(20_000))
    cases = {f"UDP, {udp.sessions:,} sessions": udp, f"{tcp.sessions:,} TCP connections": tcp}
    results = bench.compare(cases, measure, devices, rewire=veth)
    packets, connections = results.rows("rate")
    return Section(
        METHOD.format(policies=udp.policies),
        [
            Table("Packet rate on veth ports", "Load", [packets], "bars"),
            Table("Connections a second on veth ports", "Load", [connections], "bars"),
        ],
    )


TOPIC = Topic("Linux nftables with the same rules and NAT, on veth ports", run)
