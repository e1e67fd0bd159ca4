"""`turnpike replay`, run by a user without privileges on captures that the tests make."""

import json

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import CookedLinux, Dot1Q, Ether
from scapy.utils import PcapNgWriter, PcapWriter, rdpcap

from lab.network import CLIENT, LAN, MASQUERADE, OUTBOUND, OUTSIDE, SERVER, lab_config
from lab.programs import json_of

START = 1_000_000_000  # Seconds since the epoch: 9 September 2001.
UDP_TIMEOUT = 30
CONFIG = lab_config(
    policies=[OUTBOUND | {"log": ["open", "close"]}], flow={"timeouts": {"udp": UDP_TIMEOUT}}
)

ETHERNET = Ether(src=LAN.host_mac, dst=LAN.firewall_mac)
LINK_TYPES = {
    "ethernet": (1, lambda packet: ETHERNET / packet),
    "vlan": (1, lambda packet: ETHERNET / Dot1Q(vlan=99) / packet),
    "raw-ip": (101, lambda packet: packet),
    "linux-cooked": (113, lambda packet: CookedLinux() / packet),
}


def ip(source, destination):
    return (IPv6 if ":" in source else IP)(src=source, dst=destination)


def query(version=4, **fields):
    return ip(CLIENT[version], SERVER[version]) / UDP(sport=4000, dport=5000, **fields) / b"query"


def answer(version=4):
    return ip(SERVER[version], CLIENT[version]) / UDP(sport=5000, dport=4000) / b"answer"


def connection():
    out = ip(CLIENT[4], SERVER[4]) / TCP(sport=4000, dport=80)
    back = ip(SERVER[4], CLIENT[4]) / TCP(sport=80, dport=4000)
    for packet, flags, seq, ack in [
        (out, "S", 100, 0),
        (back, "SA", 500, 101),
        (out, "A", 101, 501),
        (out, "FA", 101, 501),
        (back, "FA", 501, 102),
        (out, "A", 102, 502),
    ]:
        packet[TCP].flags, packet[TCP].seq, packet[TCP].ack = flags, seq, ack
        yield packet.copy()


def capture(folder, packets, seconds=None, link="ethernet", writer=PcapWriter):
    """Returns a capture file's content. `seconds` are the packets' times, from START."""
    link_type, frame = LINK_TYPES[link]
    path = folder / "capture"
    with writer(str(path)) as file:
        file.linktype = link_type
        file.write_header(None)
        for packet, second in zip(packets, seconds or [0] * len(packets), strict=True):
            file.write_packet(bytes(frame(packet)), sec=START + second)
    return path.read_bytes()


def replay(visitor, content, *options, config=CONFIG):
    files = visitor.write("config.json", config), visitor.write("input.cap", content)
    return visitor.turnpike("replay", *files, "--json", *options)


@pytest.mark.parametrize("link", LINK_TYPES)
@pytest.mark.parametrize("writer", [PcapWriter, PcapNgWriter], ids=["pcap", "pcapng"])
def test_every_format_gives_the_same_verdicts(visitor, tmp_path, writer, link):
    unasked = answer(6)
    packets = [*connection(), query(), answer(), unasked, query(6), answer(6)]
    summary = json_of(replay(visitor, capture(tmp_path, packets, link=link, writer=writer)))
    assert (summary["packets"], summary["forwarded"], summary["sessions"]) == (11, 10, 3)
    assert summary["dropped"] == {"policy-deny": 1}


def test_out_has_what_was_forwarded_as_it_left(visitor, tmp_path):
    content = capture(tmp_path, [answer(), query()], seconds=[0, 5])
    config = CONFIG | {"nat": {"source": [MASQUERADE]}}
    json_of(replay(visitor, content, "--out", "out.pcap", config=config))

    expected = query()
    expected.src, expected.ttl = OUTSIDE[4], expected.ttl - 1
    [forwarded] = rdpcap(str(visitor.home / "out.pcap"))
    assert bytes(forwarded[IP]) == bytes(expected)
    assert forwarded.time == START + 5


def test_events_carry_the_captures_time(visitor, tmp_path):
    json_of(replay(visitor, capture(tmp_path, [query(), answer()]), "--events", "events.jsonl"))
    opened, closed = map(json.loads, (visitor.home / "events.jsonl").read_text().splitlines())
    assert opened["timestamp"].startswith("2001-09-09T01:46:40")
    assert (closed["flow"]["pkts_toserver"], closed["flow"]["pkts_toclient"]) == (1, 1)


@pytest.mark.parametrize(
    ("delay", "dropped"), [(UDP_TIMEOUT - 2, {}), (UDP_TIMEOUT + 5, {"policy-deny": 1})]
)
def test_timeouts_follow_the_captures_clock(visitor, tmp_path, delay, dropped):
    content = capture(tmp_path, [query(), answer()], seconds=[0, delay])
    assert json_of(replay(visitor, content))["dropped"] == dropped


def test_bad_checksum_is_dropped_unless_ignored(visitor, tmp_path):
    content = capture(tmp_path, [query(chksum=0xBAD)])
    assert json_of(replay(visitor, content))["dropped"] == {"bad-checksum": 1}
    assert json_of(replay(visitor, content, "--ignore-checksums"))["forwarded"] == 1


def test_malformed_packet_is_counted_and_the_replay_goes_on(visitor, tmp_path):
    content = capture(tmp_path, [bytes(query())[:24], query()], link="raw-ip")
    summary = json_of(replay(visitor, content))
    assert (summary["forwarded"], summary["dropped"]) == (1, {"malformed": 1})


@pytest.mark.parametrize("writer", [PcapWriter, PcapNgWriter], ids=["pcap", "pcapng"])
def test_truncated_capture_is_an_error(visitor, tmp_path, writer):
    result = replay(visitor, capture(tmp_path, [query(), answer()], writer=writer)[:-10])
    assert result.returncode == 1
    assert "input.cap" in result.stderr
    assert "packet 2" in result.stderr


@pytest.mark.parametrize("content", [b"", b"This is no capture.\n" * 5], ids=["empty", "text"])
def test_file_that_is_no_capture_is_an_error(visitor, content):
    result = replay(visitor, content)
    assert (result.returncode, result.stdout) == (1, "")
    assert "input.cap" in result.stderr
