"""Tunnels with manual keys. Scapy plays a host inside, and the peer of every tunnel outside."""

import contextlib
import hashlib
import hmac
import http.client
import itertools
import json
import os
import pwd
import signal
import subprocess
from dataclasses import dataclass, field, replace

import pytest
from scapy.layers.inet import ICMP, IP, UDP, defragment, fragment
from scapy.layers.inet6 import (
    ICMPv6PacketTooBig,
    IPv6,
    IPv6ExtHdrFragment,
    defragment6,
    fragment6,
)
from scapy.layers.ipsec import ESP, SecurityAssociation
from scapy.layers.l2 import Ether
from scapy.utils import rdpcap, wrpcap

from lab.network import LAN, OUTBOUND, OUTSIDE, WAN, Network, lab_config
from lab.programs import TURNPIKE, json_of, output_of, stop
from lab.traffic import client_ports
from lab.waiting import PATIENCE, wait_until
from lab.wire import Wire

# No kernel has these addresses, so none answers in Scapy's place.
HOST, PEER = ({version: link.address(version, 9) for version in (4, 6)} for link in (LAN, WAN))
POOL = "198.51.100.1"
PLAIN, INSPECTED, NAT_TRAVERSAL, METRICS = 5000, 5001, 4500, 9469
FULL_SIZE, GCM_MTU, WINDOW = 1500, 1446, 4096

# Scapy's name, and the bytes of a key.
CIPHERS = {
    "aes128-gcm": ("AES-GCM", 20),
    "aes192-gcm": ("AES-GCM", 28),
    "aes256-gcm": ("AES-GCM", 36),
    "chacha20-poly1305": ("CHACHA20-POLY1305", 36),
    "aes128-cbc": ("AES-CBC", 16),
    "aes192-cbc": ("AES-CBC", 24),
    "aes256-cbc": ("AES-CBC", 32),
    "3des-cbc": ("3DES", 24),
}
# Scapy's name, and the bytes of a check value.
HASHES = {
    "sha256": ("SHA2-256-128", 16),
    "sha384": ("SHA2-384-192", 24),
    "sha512": ("SHA2-512-256", 32),
    "sha1": ("HMAC-SHA1-96", 12),
    "md5": ("HMAC-MD5-96", 12),
}
SUITES = [
    *((cipher, None) for cipher in CIPHERS if not cipher.endswith("cbc")),
    *((f"aes{bits}-cbc", f"sha{size}") for bits in (128, 192, 256) for size in (256, 384, 512)),
    ("3des-cbc", "sha1"),
    ("3des-cbc", "md5"),
]
RULES = """\
drop udp any any -> any any (msg:"Question"; flow:to_server; content:"evil question"; sid:1;)
drop udp any any -> any any (msg:"Answer"; flow:to_client; content:"evil answer"; sid:2;)
"""

tunnel_numbers = itertools.count(1)


def ip(source, destination, **fields):
    return (IPv6 if ":" in source else IP)(src=source, dst=destination, **fields)


def after_a_hop(packet):
    routed = packet.copy()
    if packet.version == 4:
        routed.ttl -= 1
    else:
        routed.hlim -= 1
    return bytes(routed)


def padded(packet, size):
    return packet / bytes(itertools.islice(itertools.cycle(range(251)), size - len(packet)))


@dataclass
class Tunnel:
    """One of the firewall's tunnels, and its far end. Directions are the firewall's."""

    encryption: str = "aes256-gcm"
    integrity: str | None = None
    outer: int = 4
    in_udp: bool = False
    extended: bool = False
    zone: str = "branches"
    mtu: int | None = None
    key_files: bool = False
    key_seed: str = ""
    number: int = field(default_factory=lambda: next(tunnel_numbers))
    sequence: int = 0  # The highest that the far end has used.

    @property
    def name(self):
        return f"branch{self.number}"

    def prefix(self, version):
        return f"10.{self.number}.0.0/16" if version == 4 else f"2001:db8:1:{self.number}::/64"

    def question(self, version=4, port=PLAIN):
        """The headers of a packet that opens a new session from inside."""
        remote = self.prefix(version).partition("/")[0].removesuffix("0") + "2"
        return ip(HOST[version], remote) / UDP(sport=next(client_ports), dport=port)

    def spi(self, direction):
        return 0x1000 + 2 * self.number + (direction == "inbound")

    def key(self, direction, use="encryption"):
        is_cipher = use == "encryption"
        size = CIPHERS[self.encryption][1] if is_cipher else hashlib.new(self.integrity).digest_size
        seed = f"{self.name} {direction} {use} {self.key_seed}"
        return hashlib.shake_128(seed.encode()).digest(size)

    def key_file(self, direction):
        return f"{self.name}-{direction}.key"

    def interface(self):
        settings = {
            "interface": WAN.interface,
            "peer": PEER[self.outer],
            "selectors": [
                {"local": anywhere, "remote": self.prefix(version)}
                for version, anywhere in ((4, "0.0.0.0/0"), (6, "::/0"))
            ],
            "encryption": self.encryption,
            "extended-sequence": self.extended,
            "legacy-algorithms": self.encryption == "3des-cbc",
            "manual": {"encapsulate": self.in_udp}
            | {direction: self._keys(direction) for direction in ("inbound", "outbound")},
        }
        settings |= {"integrity": self.integrity} if self.integrity else {}
        return {"zone": self.zone, "tunnel": settings} | ({"mtu": self.mtu} if self.mtu else {})

    def seal(self, packet, sequence=None):
        """Returns the bytes of the ESP."""
        sequence = sequence or self.sequence + 1
        self.sequence = max(self.sequence, sequence)
        high, low = divmod(sequence, 2**32)
        esp = bytes(self._association("inbound", high).encrypt(packet, seq_num=low)[ESP])
        return esp + self._extended_check("inbound", esp, high)

    def wrap(self, esp):
        header = ip(PEER[self.outer], OUTSIDE[self.outer])
        if self.in_udp:
            header /= UDP(sport=NAT_TRAVERSAL, dport=NAT_TRAVERSAL)
        return header / ESP(esp)

    def open(self, packet, high=0):
        """Holds that the packet is this tunnel's in every byte, and returns what is inside."""
        esp = bytes(packet[ESP])
        expected = ip(OUTSIDE[self.outer], PEER[self.outer])
        if self.outer == 4:
            expected.id = packet.id
        if self.in_udp:
            checksum = 0 if self.outer == 4 else None
            expected /= UDP(sport=NAT_TRAVERSAL, dport=NAT_TRAVERSAL, chksum=checksum)
        assert bytes(packet) == bytes(expected / ESP(esp))

        end = len(esp) - len(self._extended_check("outbound", b"", high))
        assert esp[end:] == self._extended_check("outbound", esp[:end], high)
        return self._association("outbound", high).decrypt(IP() / ESP(esp[:end]))

    def _keys(self, direction):
        key = {"file": self.key_file(direction)} if self.key_files else self.key(direction).hex()
        keys = {"spi": self.spi(direction), "encryption-key": key}
        if self.integrity:
            keys["integrity-key"] = self.key(direction, "integrity").hex()
        return keys

    def _association(self, direction, high):
        has_hash = self.integrity and not self.extended
        return SecurityAssociation(
            ESP,
            self.spi(direction),
            crypt_algo=CIPHERS[self.encryption][0],
            crypt_key=self.key(direction),
            auth_algo=HASHES[self.integrity][0] if has_hash else None,
            auth_key=self.key(direction, "integrity") if has_hash else None,
            tunnel_header=IP(src=PEER[4], dst=OUTSIDE[4]),
            esn_en=self.extended,
            esn=high,
        )

    def _extended_check(self, direction, esp, high):
        """Scapy leaves the high half of the number out of a hash, against RFC 4303, 3.3.2.1."""
        if not (self.integrity and self.extended):
            return b""
        digest = hmac.digest(
            self.key(direction, "integrity"), esp + high.to_bytes(4), self.integrity
        )
        return digest[: HASHES[self.integrity][1]]


def answer_to(question):
    return ip(question.dst, question.src) / UDP(sport=question.dport, dport=question.sport)


class Side:
    """IP packets on one of the firewall's links."""

    def __init__(self, wire, link):
        self._wire, self._link = wire, link

    def send(self, *packets):
        for packet in packets:
            self._wire.send(Ether(src=self._link.host_mac, dst=self._link.firewall_mac) / packet)

    def receive(self):
        """The very next one for this host, whatever it is."""
        while (frame := self._wire.receive(Ether)).dst != self._link.host_mac:
            continue
        return frame.payload


class Ends(contextlib.ExitStack):
    def __init__(self, network):
        super().__init__()
        self.inside, self.outside = (
            Side(self.enter_context(contextlib.closing(Wire(host))), link)
            for host, link in ((network.client, LAN), (network.server, WAN))
        )

    def go_out(self, tunnel, packet, high=0):
        """Holds that the packet comes out of the tunnel, and returns its ESP."""
        self.inside.send(packet)
        sealed = self.outside.receive()
        opened = tunnel.open(sealed, high)
        assert (type(opened), bytes(opened)) == (type(packet), after_a_hop(packet)), tunnel
        return sealed[ESP]

    def come_in(self, tunnel, packet, sequence=None):
        """Holds that the packet is the next to arrive inside, and returns its ESP."""
        esp = tunnel.seal(packet, sequence)
        self.outside.send(tunnel.wrap(esp))
        assert bytes(self.inside.receive()) == after_a_hop(packet), tunnel
        return esp

    def converse(self, tunnel, version=4, port=PLAIN):
        """Opens a session, and returns the headers of its two directions."""
        question = tunnel.question(version, port)
        self.go_out(tunnel, question / b"a first question")
        self.come_in(tunnel, answer_to(question) / b"and a first answer")
        return question, answer_to(question)


FORMS = list(itertools.product((4, 6), (False, True), (False, True)))
MATRIX = {suite: [Tunnel(*suite, *form) for form in FORMS] for suite in SUITES}
GCM, CBC, UNUSED = Tunnel(), Tunnel("aes128-cbc", "sha256"), Tunnel()
WIDE = {version: Tunnel(outer=version, mtu=FULL_SIZE) for version in (4, 6)}
PARTNER = Tunnel(zone="partners")
KEYLESS, LATE, FILED = (Tunnel(key_files=True) for _ in range(3))
TUNNELS = [*itertools.chain(*MATRIX.values()), *WIDE.values()]
TUNNELS += [GCM, CBC, UNUSED, PARTNER, KEYLESS, LATE, FILED]

every_suite = pytest.mark.parametrize(
    "suite", SUITES, ids=lambda suite: "-".join(filter(None, suite))
)


def hub_config(tunnels, **sections):
    """A default route would carry in the clear whatever missed its tunnel."""
    neighbors = [
        {"interface": link.interface, "address": address, "mac": link.host_mac}
        for link, addresses in ((LAN, HOST), (WAN, PEER))
        for address in addresses.values()
    ]
    routes = [{"prefix": "0.0.0.0/0", "via": PEER[4]}, {"prefix": "::/0", "via": PEER[6]}] + [
        {"prefix": tunnel.prefix(version), "via": f"interface/{tunnel.name}"}
        for tunnel in tunnels
        for version in (4, 6)
    ]
    config = lab_config(neighbors=neighbors, routes=routes, **sections)
    config["zones"] |= {"branches": {}, "partners": {}}
    config["interfaces"] |= {tunnel.name: tunnel.interface() for tunnel in tunnels}
    return config


@pytest.fixture(scope="module")
def config(network, tmp_path_factory):
    network.chassis.ip("link set lo up")
    rules = tmp_path_factory.mktemp("rules") / "local.rules"
    rules.write_text(RULES)
    inspected = {"name": "inspected", "service": [f"udp/{INSPECTED}"], "ips": {"mode": "block"}}
    to_partners = {"name": "to-partners", "to": ["partners"], "translate": {"pool": "shared"}}
    return hub_config(
        TUNNELS,
        policies=[OUTBOUND | inspected, OUTBOUND],
        ips={"rules": [str(rules)]},
        nat={"pools": {"shared": {"addresses": [POOL]}}, "source": [to_partners]},
        metrics={"port": METRICS},
        management={"reader-group": str(pwd.getpwnam("nobody").pw_gid)},
    )


@pytest.fixture(scope="module")
def firewall(firewall):
    firewall.wait_for_tunnels(*(tunnel.name for tunnel in TUNNELS if not tunnel.key_files))
    return firewall


@pytest.fixture
def ends(network, firewall):
    with Ends(network) as made:
        yield made


def shown(firewall, tunnel):
    [view] = firewall.ask("show", "tunnels", tunnel.name)["tunnels"]
    return view


def with_bit_flipped(data, position):
    changed = bytearray(data)
    changed[position] ^= 0x40
    return bytes(changed)


@every_suite
def test_scapy_agrees_both_ways_in_every_form(ends, suite, version):
    for tunnel in MATRIX[suite]:
        ends.converse(tunnel, version)


@every_suite
def test_every_length_is_padded_rightly(ends, suite):
    tunnel = MATRIX[suite][0]
    question, answer = ends.converse(tunnel)
    for size in (*range(64, 80), 1400):
        ends.go_out(tunnel, padded(question, size))
        ends.come_in(tunnel, padded(answer, size))


@every_suite
def test_replayed_and_tampered_packets_are_refused(firewall, ends, suite):
    # In the sequence number, the IV, the text and the check value.
    positions = (5, 8, 30, -1)
    for tunnel in (MATRIX[suite][0], MATRIX[suite][-1]):
        _, answer = ends.converse(tunnel)
        replayed = ends.come_in(tunnel, answer / b"this passes only once")
        genuine = tunnel.seal(answer / b"this is changed on its way")
        refused = [replayed, *(with_bit_flipped(genuine, position) for position in positions)]
        ends.outside.send(*map(tunnel.wrap, refused))
        # A forgery neither uses up its number nor moves the window.
        ends.come_in(tunnel, answer / b"this is the next to arrive", tunnel.sequence)
        expected = {"replayed": 1, "forged": len(positions), "outside-selectors": 0}
        assert shown(firewall, tunnel)["refused"] == expected


def test_extended_numbers_go_past_32_bits_both_ways(root):
    tunnels = [Tunnel(*suite, extended=True) for suite in SUITES]
    with Network() as network, network.firewall(hub_config(tunnels)) as firewall:
        assert firewall.stop() == 0
        ledger = firewall.state_dir / "tunnels.json"
        noted = json.loads(ledger.read_text())
        noted["sequences"] = dict.fromkeys(noted["sequences"], 2**32 + 7)
        ledger.write_text(json.dumps(noted))
        firewall.start()
        network.wait_for_links()
        firewall.wait_for_tunnels(*(tunnel.name for tunnel in tunnels))
        with Ends(network) as ends:
            for tunnel in tunnels:
                question = tunnel.question()
                ends.go_out(tunnel, question / b"a late question", high=1)
                ends.come_in(tunnel, answer_to(question) / b"and a late answer", 2**32 + 100)


def test_reordering_within_the_window_passes(firewall, ends):
    _, answer = ends.converse(GCM)
    top = GCM.sequence + 2 * WINDOW
    for late in (0, WINDOW - 1, 1, 64, 63, WINDOW // 2):
        ends.come_in(GCM, answer / f"this is {late} packets late", top - late)
    with firewall.dropping("esp-replayed"):
        ends.outside.send(GCM.wrap(GCM.seal(answer / b"far too late", top - 2 * WINDOW + 1)))


def test_a_peer_cannot_speak_for_another(firewall, ends):
    _, answer = ends.converse(GCM)
    with firewall.dropping("tunnel-selector"):
        ends.outside.send(CBC.wrap(CBC.seal(answer / b"from the wrong branch")))
    ends.come_in(GCM, answer / b"from the right branch")


def test_a_full_frame_that_may_not_be_split_is_answered(ends, version):
    question = padded(GCM.question(version), FULL_SIZE)
    if version == 4:
        question.flags = "DF"
    ends.inside.send(question)
    error = ends.inside.receive()
    if version == 4:
        assert (error[ICMP].type, error[ICMP].code, error[ICMP].nexthopmtu) == (3, 4, GCM_MTU)
    else:
        assert error[ICMPv6PacketTooBig].mtu == GCM_MTU
    ends.go_out(GCM, padded(GCM.question(version), GCM_MTU))


def test_a_full_frame_without_df_is_split_and_then_encrypted(ends):
    question = padded(GCM.question(), FULL_SIZE)
    ends.inside.send(question)
    pieces = [GCM.open(ends.outside.receive()) for _ in range(2)]
    [whole] = defragment(pieces)
    assert bytes(whole[UDP]) == bytes(question[UDP])


@pytest.mark.parametrize("outer", [4, 6], ids=["in-ipv4", "in-ipv6"])
@pytest.mark.parametrize(("version", "flags"), [(4, 0), (4, "DF"), (6, None)])
def test_with_a_full_mtu_the_esp_is_split_and_joined(ends, outer, version, flags):
    tunnel = WIDE[outer]
    question, answer = (padded(one, FULL_SIZE) for one in ends.converse(tunnel, version))
    if version == 4:
        question.flags = answer.flags = flags

    ends.inside.send(question)
    pieces = [ends.outside.receive() for _ in range(2)]
    whole = defragment(pieces)[0] if outer == 4 else IPv6(bytes(defragment6(pieces)))
    assert bytes(tunnel.open(whole)) == after_a_hop(question)

    sealed = tunnel.wrap(tunnel.seal(answer))
    if outer == 4:
        pieces = fragment(sealed, 1000)
    else:
        header = ip(sealed.src, sealed.dst) / IPv6ExtHdrFragment(id=tunnel.sequence)
        pieces = fragment6(header / sealed[ESP], 1280)
    ends.outside.send(*reversed(pieces))
    assert bytes(ends.inside.receive()) == after_a_hop(answer)


def test_the_ips_sees_both_directions(firewall, ends, version):
    for way in ("question", "answer"):
        question, answer = ends.converse(GCM, version, INSPECTED)
        with firewall.dropping("ips"):
            if way == "question":
                ends.inside.send(question / b"an evil question")
            else:
                ends.outside.send(GCM.wrap(GCM.seal(answer / b"an evil answer")))
    # Neither came through before these.
    ends.converse(GCM, version, INSPECTED)


def test_nat_applies_inside_a_tunnel(ends):
    question = PARTNER.question()
    for _ in range(3):
        ends.inside.send(question / b"from a hidden host")
        seen = PARTNER.open(ends.outside.receive())
        translated = ip(POOL, question.dst) / UDP(sport=seen.sport, dport=PLAIN)
        assert bytes(seen) == after_a_hop(translated / b"from a hidden host")

        ends.outside.send(PARTNER.wrap(PARTNER.seal(answer_to(seen) / b"to the pool's address")))
        expected = answer_to(question) / b"to the pool's address"
        assert bytes(ends.inside.receive()) == after_a_hop(expected)


def test_an_open_session_goes_express(firewall, ends, version):
    rounds = 20
    question, answer = ends.converse(GCM, version)
    before = firewall.status()["packets"]["express"]
    for _ in range(rounds):
        ends.go_out(GCM, question / b"another question")
        ends.come_in(GCM, answer / b"and yet another answer")
    wait_until(
        lambda: firewall.status()["packets"]["express"] >= before + 2 * rounds, "express packets"
    )


def test_without_its_key_a_tunnel_is_down_until_the_file_appears(firewall, ends):
    view = shown(firewall, LATE)
    assert view["state"] == "down"
    assert LATE.key_file("inbound") in view["reason"]
    assert view["reason"] in output_of(firewall.command("show", "tunnels"))
    for version in (4, 6):
        with firewall.dropping("tunnel-down"):
            ends.inside.send(LATE.question(version) / b"not for the open wire")

    for direction in ("inbound", "outbound"):
        (firewall.state_dir / LATE.key_file(direction)).write_text(LATE.key(direction).hex())
    wait_until(lambda: shown(firewall, LATE)["state"] == "up", "the tunnel to come up")
    # Its ESP is the first thing to leave.
    ends.converse(LATE)


SPELLINGS = {
    "newline": lambda key: f"{key.hex()}\n".encode(),
    "bom-and-crlf": lambda key: f"{key.hex()}\r\n".encode("utf-8-sig"),
    "utf-16": lambda key: f"\ufeff{key.hex()}\r\n".encode("utf-16-le"),
    "utf-16-big-endian": lambda key: f"\ufeff{key.hex()}\r\n".encode("utf-16-be"),
    "0x": lambda key: f"0x{key.hex()}".encode(),
    "upper-case": lambda key: f"0X{key.hex().upper()}".encode(),
    "colons": lambda key: key.hex(":").encode(),
    "wrapped": lambda key: f"\n  {key[:30].hex()} \n  {key[30:].hex()}\n\n".encode(),
}


def save_keys(firewall, tunnel, spell):
    for direction in ("inbound", "outbound"):
        (firewall.state_dir / tunnel.key_file(direction)).write_bytes(spell(tunnel.key(direction)))
    output_of(firewall.command("clear", "tunnel", tunnel.name))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_key_files_are_read_as_people_save_them(firewall, ends, spelling):
    rekeyed = replace(FILED, key_seed=spelling)
    save_keys(firewall, rekeyed, SPELLINGS[spelling])
    ends.converse(rekeyed)


def test_a_key_file_of_the_wrong_length_is_named_but_not_quoted(firewall):
    save_keys(firewall, FILED, lambda key: key[:32].hex().encode())
    view = shown(firewall, FILED)
    reason = f"the key in {FILED.key_file('inbound')} must be 72 hex digits"
    assert (view["state"], view["reason"]) == ("down", reason)


def test_rewinding_lets_the_peer_count_from_one_again(firewall, ends):
    question, answer = ends.converse(CBC)
    before = ends.go_out(CBC, question / b"before it is cleared")
    with firewall.dropping("esp-replayed"):
        ends.outside.send(CBC.wrap(CBC.seal(answer / b"the peer has restarted", CBC.sequence)))

    output_of(firewall.command("clear", "tunnel", CBC.name))
    with firewall.dropping("esp-replayed"):
        ends.outside.send(CBC.wrap(CBC.seal(answer / b"a plain clear forgets nothing", 1)))

    output_of(firewall.command("clear", "tunnel", CBC.name, "--rewind"))
    ends.come_in(CBC, answer / b"the peer has restarted", 1)
    assert ends.go_out(CBC, question / b"after it was cleared").seq > before.seq
    assert firewall.command("clear", "tunnel", WAN.interface).returncode == 1


def test_show_gives_state_algorithms_and_counters(firewall, ends):
    question = UNUSED.question()
    for size in (100, 200):
        ends.go_out(UNUSED, padded(question, size))
    ends.come_in(UNUSED, padded(answer_to(question), 400))

    view = shown(firewall, UNUSED)
    expected = {"state": "up", "reason": None, "keying": "manual", "encryption": "aes256-gcm"}
    expected |= {"local": OUTSIDE[4], "peer": PEER[4], "mtu": GCM_MTU}
    assert expected.items() <= view.items()
    assert (view["sent"]["packets"], view["received"]["packets"]) == (2, 1)
    assert {one["direction"]: (one["spi"], one["traffic"]) for one in view["associations"]} == {
        "outbound": (UNUSED.spi("outbound"), {"packets": 2, "bytes": 300}),
        "inbound": (UNUSED.spi("inbound"), {"packets": 1, "bytes": 400}),
    }

    text = output_of(firewall.command("show", "tunnels", UNUSED.name))
    assert {UNUSED.name, PEER[4], "manual", "aes256-gcm", "up"} <= set(text.splitlines()[1].split())
    assert f"MTU {GCM_MTU}" in text
    listed = firewall.ask("show", "tunnels")["tunnels"]
    assert {one["name"] for one in listed} == {tunnel.name for tunnel in TUNNELS}


def test_explain_says_what_the_tunnel_would_do(firewall):
    def explain(source, destination, *options):
        words = ("explain", "udp", f"{source}:4000", f"{destination}:{PLAIN}", *options)
        return output_of(firewall.command(*words))

    assert "it is encrypted" in explain(HOST[4], GCM.question().dst)
    assert "drop, as tunnel-down" in explain(HOST[4], KEYLESS.question().dst)
    assert "drop, as tunnel-selector" in explain(
        CBC.question().dst, HOST[4], "--interface", GCM.name
    )


def test_a_capture_on_a_tunnel_is_in_the_clear(firewall, ends, tmp_path):
    file = tmp_path / "inside.pcapng"
    command = [TURNPIKE, "capture", "--interface", GCM.name, "--count", "2", "--out", file]
    with subprocess.Popen(
        [*command, "--state-dir", firewall.state_dir], stderr=subprocess.PIPE
    ) as capture:
        try:
            assert b"capturing" in capture.stderr.readline()
            ends.converse(CBC)
            question, answer = ends.converse(GCM)
            assert capture.wait(PATIENCE) == 0
        finally:
            stop(capture)
    assert [(packet[IP].dst, packet.load) for packet in rdpcap(str(file))] == [
        (question.dst, b"a first question"),
        (answer.dst, b"and a first answer"),
    ]


def test_metrics_count_the_tunnels_that_are_up(network, firewall):
    def page():
        with network.chassis.socket() as client:
            client.connect(("127.0.0.1", METRICS))
            client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            with http.client.HTTPResponse(client) as response:
                response.begin()
                return set(response.read().decode().splitlines())

    up = sum(one["state"] == "up" for one in firewall.ask("show", "tunnels")["tunnels"])
    assert 0 < up < len(TUNNELS)
    expected = {f"turnpike_tunnels {len(TUNNELS)}", f"turnpike_tunnels_up {up}"}
    wait_until(lambda: expected <= page(), "the metrics to agree")


def test_replay_treats_a_tunnel_as_a_plain_interface(visitor):
    question = KEYLESS.question() / b"a question"
    packets = [question, answer_to(question) / b"an answer"]
    wrpcap(str(visitor.home / "in.pcap"), [Ether(dst=LAN.firewall_mac) / one for one in packets])
    config = visitor.write("config.json", hub_config([KEYLESS]))
    summary = json_of(visitor.turnpike("replay", config, "in.pcap", "--json"))
    assert (summary["forwarded"], summary["sessions"], summary["dropped"]) == (2, 1, {})


def test_des_is_refused_and_legacy_algorithms_warn(firewall):
    legacy = MATRIX["3des-cbc", "md5"][0]
    path = f"interfaces/{legacy.name}/tunnel"

    refusal = firewall.command("set", f"{path}/encryption", "des-cbc")
    assert refusal.returncode == 1
    assert "56 bits" in refusal.stderr
    refusal = firewall.command("set", f"{path}/legacy-algorithms", "false")
    assert refusal.returncode == 1
    assert "3des-cbc is weak" in refusal.stderr

    commit = firewall.command("set", f"{path}/replay-window", 128)
    assert commit.returncode == 0
    assert f"tunnel {legacy.name} uses legacy algorithms" in commit.stdout + commit.stderr


def test_keys_appear_nowhere_but_in_an_administrators_configuration(firewall, config, visitor):
    rekeyed = replace(CBC, key_seed="new")
    keys = [
        tunnel.key(direction, use).hex()
        for tunnel in (CBC, rekeyed)
        for direction in ("inbound", "outbound")
        for use in ("encryption", "integrity")
    ]
    path = f"interfaces/{CBC.name}"
    changed = config | {"interfaces": config["interfaces"] | {CBC.name: rekeyed.interface()}}
    file = visitor.home / visitor.write("changed.json", changed)
    key_path = f"{path}/tunnel/manual/inbound/encryption-key"
    commands = [
        ("diff", file),
        ("commit", file, "--preview"),
        ("delete", path + "/tunnel/manual/encapsulate", "--preview"),
        ("set", key_path, rekeyed.key("inbound").hex(), "--preview"),
        ("set", path, json.dumps(rekeyed.interface())),
        ("diff", 1),
        ("history",),
        ("show", "tunnels", CBC.name),
        ("show", "interfaces"),
        ("support-bundle", "--out", "-"),
    ]
    for folder in (firewall.folder, firewall.state_dir):
        folder.chmod(0o751)
    results = [firewall.command(*words, *form) for words in commands for form in ((), ("--json",))]
    results += [
        visitor.turnpike(*words, "--state-dir", firewall.state_dir)
        for words in (("show", "config"), ("show", "config", key_path), ("diff", 1))
    ]
    administrators = output_of(firewall.command("show", "config", key_path))
    results.append(firewall.command("set", path, json.dumps(CBC.interface())))

    assert rekeyed.key("inbound").hex() in administrators
    texts = {" ".join(result.args): output_of(result) + result.stderr for result in results}
    logs = [firewall.log, *firewall.state_dir.glob("*.jsonl"), firewall.state_dir / "tunnels.json"]
    texts |= {log.name: log.read_text() for log in logs}
    assert [name for name, text in texts.items() if any(key[:16] in text for key in keys)] == []


def test_no_iv_or_number_repeats_across_a_restart_or_a_crash(network, firewall, ends):
    def kill():
        pid = firewall.status()["dataplane"]["pid"]

        def has_a_successor():
            if firewall.command("status").returncode != 0:
                return False
            dataplane = firewall.status()["dataplane"]
            return dataplane["state"] == "forwarding" and dataplane["pid"] != pid

        os.kill(pid, signal.SIGKILL)
        wait_until(has_a_successor, "another data plane")

    def restart():
        output_of(firewall.command("restart"))

    # One packet over and over, so that only the IV can make a difference.
    packets = [(tunnel, tunnel.question() / b"always the same words") for tunnel in (GCM, CBC)]
    sent = {GCM.name: [], CBC.name: []}
    for event in (lambda: None, restart, kill, kill):
        event()
        network.wait_for_links()
        firewall.wait_for_tunnels(GCM.name, CBC.name)
        for tunnel, packet in packets:
            sent[tunnel.name] += [ends.go_out(tunnel, packet) for _ in range(5)]

    for series in sent.values():
        assert len({esp.data[:8] for esp in series}) == len(series)
        assert all(one.seq < other.seq for one, other in itertools.pairwise(series))
    # A CBC cipher's IV must be unpredictable too, which no counter is.
    ivs = [int.from_bytes(esp.data[:16]) for esp in sent[CBC.name]]
    assert all((one ^ other).bit_count() > 24 for one, other in itertools.pairwise(ivs))
