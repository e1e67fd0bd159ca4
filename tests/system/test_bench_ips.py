"""`tools/bench ips` beside the real Suricata, on a few packets. Nothing asserts a speed."""

import json

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.utils import wrpcap

from benchmark.__main__ import main

SHARED = 'alert udp $HOME_NET any -> $EXTERNAL_NET any (content:"probe"; sid:1;)\n'
# Turnpike refuses this keyword.
PEER_ONLY = 'alert udp any any -> any any (content:"probe"; flow.age:<99; sid:2;)\n'


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Runs the topic on files of these rules, which it names by relative paths."""
    monkeypatch.chdir(tmp_path)
    link = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
    senders = ("198.51.100.1", "198.51.100.2", "203.0.113.1")
    datagram = UDP(sport=4000, dport=5000) / b"a probe"
    wrpcap("own.pcap", [link / IP(src=sender, dst="192.0.2.1") / datagram for sender in senders])

    def run(*texts, capture="own.pcap"):
        arguments = ["ips", "--quick", "--out", "out", "--home-net", "198.51.100.0/24"]
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.rules").write_text(text)
            arguments += ["--rules", f"{number}.rules"]
        return main([*arguments, "--capture", capture])

    return run


def reported(folder):
    """The notes, and each table's values by the label of the row."""
    section = json.loads((folder / "out/results.json").read_text())["topics"]["ips"]
    return " ".join(section["caveats"]), [
        {row["label"]: [one["value"] for one in row["figures"].values()] for row in table["rows"]}
        for table in section["tables"]
    ]


def test_both_are_measured_and_agree(bench, tmp_path):
    assert bench(SHARED) == 0
    notes, (measures,) = reported(tmp_path)
    assert measures["Alerts"] == [2, 2]
    assert min(measures["Peak memory"]) > 10
    assert "same number of alerts" in notes
    assert "too short" in notes


def test_a_sid_that_only_one_raises_is_listed(bench, tmp_path):
    assert bench(SHARED, PEER_ONLY) == 0
    notes, (_, differing) = reported(tmp_path)
    assert differing == {"2": [0, 3]}
    assert "differ for 1 of the sids" in notes


def test_a_file_that_is_no_capture_gets_no_figure(bench, capsys):
    assert bench(SHARED, capture="0.rules") == 1
    assert "turnpike failed on" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "mistake"),
    [
        (["ips"], "ips needs --rules and --capture"),
        (["--rules", __file__], "ips needs --rules and --capture"),
        (["ips", "--rules", "/absent.rules", "--capture", __file__], "/absent.rules is not a file"),
    ],
)
def test_wrong_usage_is_refused(arguments, mistake, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    assert mistake in capsys.readouterr().err
