"""The command line's conventions, and the commands that ask a running firewall."""

import pytest

from lab.network import CLIENT, LINKS, SERVER
from lab.programs import TURNPIKE, output_of, run
from lab.traffic import Udp
from lab.waiting import wait_until

QUESTIONS = ["status", "show sessions", "show drops", "show interfaces"]


@pytest.mark.parametrize(
    "words",
    [
        *("stauts", "show", "show nothing", "status --jsno", "status now", "check"),
        *("replay a.json", "set policies", "move policies/a", "commit a.json --confirm 5"),
        *("clear sessions", "clear sessions --all --zone a", "show sessions --express maybe"),
        *("show sessions --limit 0", "explain tcp 10.0.0.1:70000 10.0.0.2:1", "diff 1 a.json"),
    ],
)
def test_wrong_usage_exits_with_2(words):
    result = run(TURNPIKE, *words.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr


def test_help_names_every_command():
    text = output_of(run(TURNPIKE, "--help"))
    assert all(command in text for command in ("run", "check", "replay", "status", "show"))


@pytest.mark.parametrize("question", QUESTIONS)
def test_question_fails_without_a_firewall(tmp_path, question):
    result = run(TURNPIKE, *question.split(), "--state-dir", tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert str(tmp_path) in result.stderr


def test_status_describes_the_running_firewall(firewall, config):
    status = firewall.status()
    assert status["dataplane"]["state"] == "forwarding"
    assert status["sessions"]["max"] == config["dataplane"]["max-sessions"]
    assert "forwarding" in output_of(firewall.command("status"))


def test_every_received_packet_is_accounted_for(network, firewall):
    assert network.client.ping(SERVER[4])
    with firewall.dropping("policy-deny"):
        network.server.ping_in_vain(CLIENT[4])

    def balances():
        packets = firewall.status()["packets"]
        fates = sum(packets[fate] for fate in ("express", "slow", "host", "dropped"))
        return packets["received"] == fates and packets["dropped"] == firewall.drops().total()

    wait_until(balances, "the counters to add up")
    assert "policy-deny" in output_of(firewall.command("show", "drops"))


def test_show_sessions_lists_a_flow(network, firewall, version):
    with Udp(network.client, network.server, (SERVER[version], 5000)) as talk:
        assert talk.open().echo()
        session = firewall.session(talk)
        port = str(talk.source.port)
    assert (session["protocol"], session["policy"]) == ("udp", "outbound")
    assert (session["to-server"]["packets"], session["to-client"]["packets"]) == (2, 1)
    table = output_of(firewall.command("show", "sessions"))
    assert any(CLIENT[version] in row and port in row for row in table.splitlines())


def test_show_interfaces_lists_each_with_its_zone(firewall):
    listed = firewall.ask("show", "interfaces")["interfaces"]
    assert {row["name"]: row["zone"] for row in listed} == {k.interface: k.zone for k in LINKS}
    table = output_of(firewall.command("show", "interfaces"))
    assert all(link.interface in table for link in LINKS)
