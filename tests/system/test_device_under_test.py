"""What docs/device-under-test.md says that a tester's streams meet, on its configuration."""

import json
import re
import shlex

import pytest
from scapy.layers.inet import IP, TCP, UDP, IPOption
from scapy.layers.l2 import Ether
from scapy.utils import rdpcap, wrpcap

from lab.firewall import Firewall
from lab.network import CLIENT, LAN, SERVER, lab_config
from lab.programs import ROOT, json_of, output_of
from lab.waiting import wait_until
from lab.wire import Wire

TEXT = (ROOT / "conf/device-under-test.json").read_text()
TREX = "16.0.0.1", "48.0.0.1"


def config_with(stateless_tcp=False, nat=False):
    config = json.loads(TEXT)
    config["dataplane"]["max-sessions"] = 1024
    config["policies"][0]["disabled"] = not stateless_tcp
    config["nat"]["source"][0]["disabled"] = not nat
    return config


def replay(visitor, packets, **features):
    """The summary, and the packets that left."""
    wrpcap(str(visitor.home / "in.pcap"), packets)
    (visitor.home / "in.pcap").chmod(0o644)
    config = visitor.write("config.json", config_with(**features))
    summary = json_of(visitor.turnpike("replay", config, "in.pcap", "--out", "out.pcap", "--json"))
    return summary, [packet[IP] for packet in rdpcap(str(visitor.home / "out.pcap"))]


def stream(flags, ends=TREX, ports=(1025, 80)):
    """Ten segments whose numbers fit no connection."""
    header = IP(src=ends[0], dst=ends[1])
    return [
        header / TCP(sport=ports[0], dport=ports[1], flags=flags, seq=n * 400_000_000) / b"data"
        for n in range(10)
    ]


def test_pages_commands_work_on_its_configuration(network):
    page = (ROOT / "docs/device-under-test.md").read_text()
    commands = re.findall(r"turnpike ((?:set|insert|show|clear|status)\b[^`\n]*)", page)
    config = config_with() | {"dataplane": {"max-sessions": 1024}}
    for index, port in enumerate(config["ports"].values()):
        port["device"] = f"net_null{index},no-rx=1"
    with Firewall(network.chassis) as firewall:
        firewall.start(config)
        for command in commands:
            output_of(firewall.command(*shlex.split(command)))
        changed = json.loads(output_of(firewall.command("show", "config")))
    expected = config_with(stateless_tcp=True, nat=True)
    assert (changed["policies"], changed["nat"]) == (expected["policies"], expected["nat"])
    assert len(changed["neighbors"]) == 2


@pytest.mark.parametrize("ends", [TREX, ("198.18.7.1", "198.19.7.1")], ids=["trex", "rfc2544"])
def test_udp_passes_both_ways_whether_mirrored_or_not(visitor, ends):
    out, back = IP(src=ends[0], dst=ends[1]), IP(src=ends[1], dst=ends[0])
    packets = [
        out / UDP(sport=1025, dport=12),
        back / UDP(sport=12, dport=1025),
        back / UDP(sport=1025, dport=12),
    ]
    summary, _ = replay(visitor, packets)
    assert (summary["forwarded"], summary["sessions"]) == (3, 2)


def test_unknown_source_has_no_return_route(visitor):
    summary, _ = replay(visitor, [IP(src="17.0.0.1", dst="48.0.0.1") / UDP()])
    assert summary["dropped"] == {"no-return-route": 1}


def test_udp_checksum_must_be_right_or_zero(visitor):
    packets = [IP(src=TREX[0], dst=TREX[1]) / UDP(chksum=checksum) for checksum in (0xBAD, 0)]
    summary, _ = replay(visitor, packets)
    assert (summary["forwarded"], summary["dropped"]) == (1, {"bad-checksum": 1})


@pytest.mark.parametrize(
    ("flags", "is_relaxed", "dropped"),
    [
        ("A", False, {"tcp-no-session": 10}),
        ("A", True, {}),
        ("PA", True, {}),
        ("", True, {"tcp-flags": 10}),
    ],
)
def test_stateless_tcp_needs_its_policy_and_an_ack(visitor, flags, is_relaxed, dropped):
    summary, _ = replay(visitor, stream(flags), stateless_tcp=is_relaxed)
    assert summary["dropped"] == dropped


def test_mirrored_tcp_streams_share_a_session(visitor):
    back = stream("A", TREX[::-1], (80, 1025))
    packets = [packet for pair in zip(stream("A"), back, strict=True) for packet in pair]
    summary, _ = replay(visitor, packets, stateless_tcp=True)
    assert (summary["forwarded"], summary["sessions"]) == (20, 1)


def test_nat_keeps_the_fields_that_trex_learns_from(visitor):
    option = IPOption(b"\x10\x08marked")
    packets = [
        IP(src=TREX[0], dst=TREX[1]) / TCP(sport=1025, flags="S", seq=7, ack=0xABCDEF),
        IP(src=TREX[0], dst=TREX[1], id=0x8123) / UDP(sport=1026),
        IP(src=TREX[0], dst=TREX[1], options=[option]) / UDP(sport=1027),
    ]
    _, (syn, datagram, marked) = replay(visitor, packets, nat=True)
    assert syn.src.startswith("203.0.113.")
    assert {datagram.src, marked.src} == {syn.src}
    assert (syn.sport, syn.seq, syn.ack, datagram.id) == (1025, 7, 0xABCDEF, 0x8123)
    assert bytes(marked)[20:28] == bytes(option)


def test_one_way_ack_stream_goes_express_and_a_syn_stream_does_not(network):
    config = lab_config(policies=config_with(stateless_tcp=True)["policies"][:1])
    ethernet = Ether(src=LAN.host_mac, dst=LAN.firewall_mac)
    # Nobody has this address, so no reset comes back.
    ends = CLIENT[4], "48.0.0.1"
    config["routes"] = [{"prefix": "48.0.0.0/8", "via": SERVER[4]}]
    with network.firewall(config) as firewall:
        wire = Wire(network.client)

        def send(flags, port):
            """Returns how many packets have gone express so far."""
            before = firewall.status()["packets"]
            for _ in range(10):
                wire.send(ethernet / stream(flags, ends, (port, 80))[0])
            total = before["express"] + before["slow"] + 10
            wait_until(lambda: forwarded() >= total, "the stream to pass")
            return firewall.status()["packets"]["express"]

        def forwarded():
            packets = firewall.status()["packets"]
            return packets["express"] + packets["slow"]

        assert [send("S", 1025), send("S", 1025)] == [0, 0]
        wait_until(lambda: send("A", 1026) > 0, "the stream to go express")
        wire.close()
