from dataclasses import replace

from ..bench import Bench, Topic
from ..results import Section, Table


def run(bench: Bench) -> Section:
    usual = replace(bench.headline_case(), protocol="tcp")
    cases = {
        f"{policies:,} policies{', logging' * logging}": replace(
            usual, policies=policies, logging=logging
        )
        for logging in (False, True)
        for policies in (2, 2502, 20_000)
    }
    rows = bench.compare(cases, lambda run: {"rate": run.connections()}).rows("rate")
    return Section(
        f"{usual.sessions:,} TCP connections through NAT into an empty table, as fast as the "
        "device takes them. Each has six packets, all checked: the handshake, a request, a reply "
        "and both FINs. Logging writes an event when a session opens and when it ends.",
        [Table("Connections a second", "Case", rows, "ratios")],
    )


TOPIC = Topic("TCP connections a second with 2 to 20,000 policies, and with logging", run)
