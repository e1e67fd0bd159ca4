import json
import shlex
import statistics
from dataclasses import replace

from ..bench import Bench, Readings, Topic, tick
from ..devices import TURNPIKE
from ..errors import UnavailableError
from ..hosts import Host
from ..results import Figure, Section
from ..trials import Run

LARGE = 20_000


def timed(host: Host, command: str, times: int = 1) -> list[float]:
    """Timed on the device's own host, so that reaching it does not count."""
    loop = (
        f"for ((i = 0; i < {times}; i++)); do start=$EPOCHREALTIME; {command} >/dev/null; "
        "echo $start $EPOCHREALTIME; done"
    )
    lines = host.run(f"LC_ALL=C bash -e -c {shlex.quote(loop)}").splitlines()
    return [float(end) - float(start) for start, end in map(str.split, lines)]


def run(bench: Bench) -> Section:
    host, case = bench.testbed.device_host, bench.headline_case()
    if not isinstance(host, Host):
        raise UnavailableError("it needs --device-shell, to run commands on the device")
    asks = 20 if bench.quick else 300

    def measure(run: Run) -> Readings:
        firewall = run.turnpike
        assert isinstance(host, Host)
        for count in (case.policies, LARGE):
            configuration = TURNPIKE.configuration(run.testbed, replace(case, policies=count))
            host.write(f"{firewall.folder}/{count}.json", json.dumps(configuration))
        run.open()
        with run.under_load() as load:
            status = timed(host, firewall.command("status"), asks)
            tick()
            edit = firewall.command("set", "policies/rule-1/description", "changed")
            (one_change,) = timed(host, edit)
            # The first of these undoes the edit, so it has something to commit.
            whole, large = (
                timed(host, firewall.command("commit", f"{firewall.folder}/{count}.json"))[0]
                for count in (case.policies, LARGE)
            )
        tail = statistics.quantiles(status, n=100, method="inclusive")[-1]
        return {
            "`status`, median": Figure.duration(statistics.median(status), "ms"),
            "`status`, 99th percentile": Figure.duration(tail, "ms"),
            f"`set`, {case.policies:,} policies": Figure.duration(one_change, "s"),
            f"`commit`, {case.policies:,} policies": Figure.duration(whole, "s"),
            f"`commit`, {LARGE:,} policies": Figure.duration(large, "s"),
            "Longest pause in forwarding meanwhile": Figure.duration(load[0].longest_pause, "ms"),
        }

    label = f"{case.sessions:,} sessions"
    results = bench.compare({label: case}, measure, devices=[TURNPIKE])
    return Section(
        f"Commands from start to exit, while {case.sessions:,} UDP sessions load the firewall "
        f"and must lose nothing. `status` runs {asks} times. A change returns once every session "
        "has been checked against it. On a machine with two CPUs, the commands and `turnpiked` "
        "share theirs with the generator, which lightens the load while they run.",
        results.listing("Managing at full load", "Command"),
    )


TOPIC = Topic("how long status and commit take at full load", run)
