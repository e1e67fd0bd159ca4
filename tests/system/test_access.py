"""Schedules, DSCP and bandwidth between real hosts. Users are in the files beside this one."""

import json
import socket
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from scapy.layers.inet import IP, UDP
from scapy.utils import wrpcap

from benchmark.__main__ import main
from lab.network import CLIENT, SERVER, lab_config
from lab.programs import TURNPIKE, json_of, output_of, run
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until

OFFICE = {
    "time-zone": "Europe/Berlin",
    "weekly": [{"days": ["mon", "tue", "wed", "thu", "fri"], "start": "08:00", "end": "17:00"}],
}


def permit(name, port, **keys):
    service = [f"tcp/{port}", f"udp/{port}"]
    keys = {key.replace("_", "-"): value for key, value in keys.items()}
    return {"name": name, "service": service, "action": "permit", "log": ["close"]} | keys


@pytest.fixture(scope="module")
def config():
    voice = permit("voice", 5060, dscp=["af41"], set_dscp={"to-server": "ef"})
    voice["bandwidth"] = {"to-server": {"maximum": "20M", "per-source": "8M"}}
    return lab_config(
        schedules={"office": OFFICE},
        policies=[voice, permit("work", 22, schedule="office", user=["group/staff"])],
    )


def commit(firewall, config):
    firewall.config_file.write_text(json.dumps(config))
    output_of(firewall.command("commit", firewall.config_file))


def test_a_host_gets_the_stamp_and_the_shaper_counts_it(network, firewall, version):
    option = (
        (socket.IPPROTO_IP, socket.IP_TOS, socket.IP_RECVTOS)
        if version == 4
        else (socket.IPPROTO_IPV6, socket.IPV6_TCLASS, socket.IPV6_RECVTCLASS)
    )
    [before] = firewall.ask("show", "bandwidth")["policies"]
    with Udp(network.client, network.server, (SERVER[version], 5060)) as talk:
        with firewall.dropping("policy-deny"):
            talk.knock()
        talk.client.setsockopt(*option[:2], 34 << 2)
        talk.server.setsockopt(option[0], option[2], 1)
        for _ in range(3):
            talk.knock()
            _, [(_, _, traffic_class)], _, _ = talk.server.recvmsg(100, 100)
            assert traffic_class[0] >> 2 == 46
        assert firewall.session(talk)["to-server"]["express"]
    [after] = firewall.ask("show", "bandwidth")["policies"]
    assert (after["packets"] - before["packets"], after["per-source"]) == (3, 8_000_000)
    shown = output_of(firewall.command("show", "bandwidth")).splitlines()[-1].split()
    assert shown[:6] == ["voice", "to-server", "4", "-", "20M", "8M"]


def test_explain_looks_ahead_and_says_what_was_passed_over(config, tmp_path):
    file = tmp_path / "config.json"
    file.write_text(json.dumps(config))

    def explain(port, *options):
        ends = (CLIENT[4], f"{SERVER[4]}:{port}")
        story = json_of(
            run(TURNPIKE, "explain", "tcp", *ends, "--config", file, "--json", *options)
        )
        return story["policy"], [f"{step['step']}: {step['decision']}" for step in story["steps"]]

    staff = ("--user", "Alice", "--groups", "STAFF,x")
    policy, steps = explain(22, "--at", "2027-03-29T06:00Z", *staff)
    assert policy == "work"
    assert f"user: alice has {CLIENT[4]}, in staff, x" in steps
    assert "schedule: office runs until 2027-03-29T15:00:00Z" in steps
    policy, steps = explain(22, "--at", "2027-03-26T06:00Z")
    assert policy == "default-policy"
    assert "schedule: office does not run until 2027-03-26T07:00:00Z" in steps
    assert "user: passed over: nobody has signed in at the source" in steps
    policy, steps = explain(5060, "--dscp", "af41")
    assert "bandwidth: to the server: priority 4, maximum 20M, for each source 8M" in steps
    assert explain(5060, "--dscp", "35")[0] == "default-policy"


@pytest.mark.parametrize("option", [("--at", "soon"), ("--dscp", "64"), ("--user", " ")])
def test_explain_names_a_wrong_option(firewall, option):
    result = firewall.command("explain", "tcp", CLIENT[4], f"{SERVER[4]}:22", *option)
    assert result.returncode != 0
    assert option[0].removeprefix("--") in result.stderr


def test_a_replay_goes_by_the_captures_calendar(tmp_path):
    config = lab_config(schedules={"office": OFFICE}, policies=[permit("p", 53, schedule="office")])
    (tmp_path / "config.json").write_text(json.dumps(config))
    packets = [IP(src=CLIENT[4], dst=SERVER[4]) / UDP(sport=1, dport=53) for _ in range(3)]
    for packet, second in zip(packets, (-2, -1, 0), strict=True):
        packet.time = datetime(2027, 1, 4, 16, tzinfo=UTC).timestamp() + second
    wrpcap(str(tmp_path / "in.pcap"), packets)
    totals = json_of(
        run(TURNPIKE, "replay", tmp_path / "config.json", tmp_path / "in.pcap", "--json")
    )
    assert (totals["forwarded"], totals["dropped"]) == (2, {"policy-deny": 1})


def test_one_of_many_schedules_ends_a_connection_and_lets_another_finish(network, firewall, config):
    zone = "America/St_Johns"
    end = datetime.now(ZoneInfo(zone)) + timedelta(seconds=5)
    once = [{"start": "2020-01-01", "end": f"{end:%Y-%m-%d %H:%M:%S}"}]
    schedules = {f"s{n}": OFFICE for n in range(300)} | {"soon": {"time-zone": zone, "once": once}}
    policies = [permit("a", 81, schedule="soon"), permit("b", 82, schedule="soon", let_finish=True)]
    commit(firewall, lab_config(schedules=schedules, policies=policies))
    hosts = network.client, network.server
    with Tcp(*hosts, (SERVER[4], 81)).open() as cut, Tcp(*hosts, (SERVER[6], 82)).open() as kept:
        assert cut.echo()
        wait_until(
            lambda: not firewall.ask("show", "sessions", "--policy", "a")["sessions"], "its end"
        )
        assert datetime.now(UTC) >= end.replace(microsecond=0)
        assert kept.echo()
    with Udp(*hosts, (SERVER[4], 82)) as late, firewall.dropping("policy-deny"):
        late.knock()
    last = firewall.ask("show", "schedules")["schedules"][-1]
    assert last == {"name": "soon", "time-zone": zone, "running": False, "next-change": None}
    log = firewall.state_dir / "events.jsonl"
    wait_until(lambda: '"end-reason":"schedule"' in log.read_text(), "its event")
    commit(firewall, config)


@pytest.mark.usefixtures("root")
def test_the_benchmark_runs_and_every_share_gets_through(tmp_path):
    assert main(["shaping", "--quick", "--out", str(tmp_path)]) == 0
    tables = json.loads((tmp_path / "results.json").read_text())["topics"]["shaping"]["tables"]
    figures = [row["figures"]["Turnpike"] for table in tables for row in table["rows"]]
    rates = [figure["value"] for figure in figures if figure["unit"] == "Mbit/s"]
    assert len(rates) == 13
    assert min(rates) > 0
