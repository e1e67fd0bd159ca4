"""The commands that look at a running firewall, and the one that clears sessions."""

import json

import pytest

from lab.network import CLIENT, SERVER
from lab.programs import TURNPIKE, output_of, run
from lab.traffic import Udp


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("show policies", "outbound"),
        ("show pools", "no NAT pool"),
        ("show routes", "directly on inside"),
        ("show neighbors", SERVER[4]),
        ("show ports", "net_tap"),
        ("show cores", "%"),
        ("show sessions --by source", CLIENT[4]),
        ("show drops --recent --reason policy-deny", SERVER[4]),
        ("top --count 1", CLIENT[4]),
    ],
)
def test_view_is_text_or_json(network, firewall, words, expected):
    assert network.client.ping(SERVER[4])
    with firewall.dropping("policy-deny"):
        network.server.ping_in_vain(CLIENT[4])
    assert expected in output_of(firewall.command(*words.split()))
    assert firewall.ask(*words.split())


def test_filters_choose_what_is_listed_and_cleared(network, firewall):
    def listed(*options):
        return len(firewall.ask("show", "sessions", "--protocol", "udp", *options)["sessions"])

    for port in (5001, 5002, 5003):
        with Udp(network.client, network.server, (SERVER[4], port)) as talk:
            talk.open()
    assert (listed(), listed("--limit", 2), listed("--destination-port", 5001)) == (3, 2, 1)
    assert firewall.ask("clear", "sessions", "--destination-port", 5001) == {"ended": 1}
    assert listed() == 2


def test_bundle_is_private_and_has_no_packet_bytes(network, firewall, tmp_path):
    with firewall.dropping("policy-deny"):
        network.server.ping_in_vain(CLIENT[4])
    file = tmp_path / "bundle.json"
    assert firewall.ask("support-bundle", "--out", file)["missing"] == {}
    assert file.stat().st_mode & 0o777 == 0o600
    assert "data" not in json.loads(file.read_text())["recent-drops"]["drops"][0]
    findings = json.loads(file.read_text())["doctor"]["findings"]
    assert str(firewall.state_dir) in findings[0]["message"]


def test_bundle_without_a_firewall_says_what_is_missing(tmp_path):
    result = run(TURNPIKE, "support-bundle", "--state-dir", tmp_path, cwd=tmp_path)
    assert "missing routes" in output_of(result)
