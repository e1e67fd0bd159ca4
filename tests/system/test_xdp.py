"""The XDP shield, on veth. The chassis's kernel shares the wan link and its MAC with the firewall.

It has addresses of its own there, KERNEL, and also the firewall's, OUTSIDE.
"""

import contextlib
import ipaddress
import json
import os
import random
import signal
import socket
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1Q, Ether

from lab.network import CLIENT, INSIDE, MASQUERADE, OUTSIDE, SERVER, WAN, Network, lab_config
from lab.programs import TURNPIKE, is_running, output_of
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until
from lab.wire import Wire

KERNEL, STRANGER = ({v: WAN.address(v, host) for v in (4, 6)} for host in (10, 66))
OFFERED, NOT_OFFERED, CLOSED = 2222, 2223, 9
MANAGEMENT = {
    "addresses": [*KERNEL.values(), *OUTSIDE.values()],
    "services": [f"tcp/{OFFERED}", f"udp/{OFFERED}"],
    "sources": list(SERVER.values()),
}
PORT_UNREACHABLE = {4: (3, 3), 6: (1, 4)}


def xdp_config(wan=None, **xdp):
    config = lab_config(
        device="net_af_xdp{index},iface={port}",
        nat={"source": [MASQUERADE]},
        feeds={"bad": {}, "worse": {}},
    )
    del config["ports"]["wan"]["mac"]
    if wan:
        config["ports"]["wan"]["device"] = wan
    if xdp:
        config["ports"]["wan"]["xdp"] = xdp
    return config


@contextlib.contextmanager
def shared_network():
    with Network(taps=False) as network:
        chassis = network.chassis
        chassis.ip(f"link set wan address {WAN.firewall_mac}")
        chassis.sysctl("net.ipv4.ip_forward", 0)
        chassis.sysctl("net.ipv6.conf.wan.accept_dad", 0)
        chassis.sysctl("net.ipv6.conf.wan.disable_ipv6", 0)
        for address in WAN.addresses_with_lengths(10) + WAN.addresses_with_lengths(1):
            chassis.ip(f"address add {address} dev wan")
        for address in STRANGER.values():
            network.server.add_address(address)
        for host in (network.client, network.server):
            output_of(host.run("ethtool", "--offload", "eth0", "tx", "off"))
        yield network


@pytest.fixture(scope="module")
def network(root):
    with shared_network() as made:
        yield made


@pytest.fixture
def spare_network(root):
    """For a test that starts its own firewall."""
    with shared_network() as made:
        yield made


@pytest.fixture(scope="module")
def config():
    return xdp_config(feeds=["bad"], management=MANAGEMENT)


@pytest.fixture(params=[KERNEL, OUTSIDE], ids=["own", "shared"])
def kernel(request, version):
    return request.param[version]


def commit(firewall, config):
    firewall.config_file.write_text(json.dumps(config))
    firewall.ask("commit", firewall.config_file)


def refusal(network, config, *wrapper):
    """What a firewall says that does not start."""
    with tempfile.TemporaryDirectory(prefix="turnpike-") as folder:
        file = Path(folder, "config.json")
        file.write_text(json.dumps(config))
        result = network.chassis.run(
            *wrapper, TURNPIKE, "run", "--state-dir", Path(folder, "state"), file
        )
    assert result.returncode != 0
    return result.stdout + result.stderr


def forget_neighbors(network):
    network.chassis.ip("neighbor flush dev wan")
    network.server.ip("neighbor flush dev eth0")


def reaches_kernel(network, address, port=OFFERED):
    with Tcp(network.server, network.chassis, (address, port)) as talk:
        return talk.open().echo(100_000)


def forwards(network, version):
    with Tcp(network.client, network.server, (SERVER[version], 5000)) as talk:
        return talk.open().echo(100_000)


def program_on(network, interface="wan"):
    [link] = json.loads(network.chassis.ip(f"-json link show dev {interface}"))
    return link.get("xdp", {}).get("prog", {}).get("id")


def frame_from(source, vlan=None):
    """To the client, which no policy permits."""
    link = Ether(src=WAN.host_mac, dst=WAN.firewall_mac)
    version = ipaddress.ip_address(source).version
    network = {4: IP, 6: IPv6}[version](src=str(source), dst=CLIENT[version])
    return (link / Dot1Q(vlan=vlan) if vlan else link) / network / UDP(sport=1, dport=2)


def drops_of(network, firewall, frames):
    """The reasons under which the frames are counted."""
    before = firewall.drops()

    def since():
        return firewall.drops() - before

    def ours(drops):
        reasons = ("xdp-feed", "blocked", "policy-deny", "no-return-route", "no-interface")
        return {reason: drops[reason] for reason in reasons if drops[reason]}

    with contextlib.closing(Wire(network.server)) as wire:
        for frame in frames:
            wire.send(frame)
    wait_until(lambda: sum(ours(since()).values()) >= len(frames), "the frames to be counted")
    return ours(since())


def explained(firewall, source, destination, port):
    story = firewall.ask("explain", "tcp", source, f"[{destination}]:{port}")
    [step] = [step for step in story["steps"] if step["step"] == "xdp"]
    return story["verdict"], story["reason"], step["rule"]


def test_the_kernel_and_the_firewall_share_the_link(network, firewall, kernel, version):
    forget_neighbors(network)
    before = firewall.status()["packets"]["host"]
    assert reaches_kernel(network, kernel)
    assert forwards(network, version)
    assert firewall.status()["packets"]["host"] > before


@pytest.mark.usefixtures("firewall")
def test_the_kernel_gets_replies_to_what_it_opens(network, kernel, version):
    for kind in (Tcp, Udp):
        forget_neighbors(network)
        with kind(network.chassis, network.server, (SERVER[version], 5001), source=kernel) as talk:
            assert talk.open().echo(1000)


@pytest.mark.usefixtures("firewall")
def test_an_icmp_error_finds_the_side_that_caused_it(network, kernel, version):
    to, elsewhere = (SERVER[version], CLOSED), (SERVER[version], 5002)
    network.server.sysctl("net.ipv4.icmp_ratelimit", 0)
    network.server.sysctl("net.ipv6.icmp.ratelimit", 0)
    for host, source in ((network.chassis, kernel), (network.client, "")):
        with Udp(host, network.server, to, listen=elsewhere, source=source) as talk:
            error = talk.provoke_error()
            assert (error.type, error.code) == PORT_UNREACHABLE[version]


@pytest.mark.usefixtures("firewall")
def test_an_address_of_its_own_gets_fragments_and_echo_replies(network, version):
    assert network.chassis.ping(SERVER[version], "-I", KERNEL[version])
    with Udp(network.server, network.chassis, (KERNEL[version], OFFERED)) as talk:
        assert talk.open().echo(5000)


@pytest.mark.parametrize(("client", "port"), [(SERVER, NOT_OFFERED), (STRANGER, OFFERED)])
def test_the_kernel_gets_only_what_is_offered(network, firewall, kernel, version, client, port):
    with Udp(network.server, network.chassis, (kernel, port), source=client[version]) as talk:
        before = firewall.drops()["host-denied"]
        talk.knock()
        wait_until(lambda: firewall.drops()["host-denied"] > before, "the drop")
        assert not talk.has_reached_server()


def test_management_changes_with_a_commit(network, firewall, config):
    with Tcp(network.server, network.chassis, (KERNEL[4], OFFERED)) as earlier:
        earlier.open()
        moved = MANAGEMENT | {"services": [f"tcp/{NOT_OFFERED}"]}
        commit(firewall, xdp_config(management=moved))
        assert reaches_kernel(network, KERNEL[4], NOT_OFFERED)
        assert earlier.echo()
    commit(firewall, config)


def test_management_for_another_interface_waits_for_the_restart(network, firewall, config):
    moved = xdp_config("net_af_xdp1,iface=other", management={"addresses": ["198.51.100.9"]})
    commit(firewall, moved)
    assert reaches_kernel(network, KERNEL[4])
    commit(firewall, config)


def test_a_closed_connection_takes_a_late_fin_but_no_syn(network, firewall, kernel, version):
    with Tcp(network.chassis, network.server, (SERVER[version], 5004), source=kernel) as talk:
        port = talk.open().source.port
        talk.client.shutdown(socket.SHUT_WR)

        def states(host):
            sockets = output_of(host.run("ss", "-Htan", f"( sport = {port} or dport = {port} )"))
            return [line.split()[0] for line in sockets.splitlines()]

        wait_until(lambda: states(network.chassis) == ["FIN-WAIT-2"], "the first FIN's ACK")
        talk.client.close()
        talk.server.close()
        wait_until(lambda: not states(network.server), "the second FIN's ACK")
    link = Ether(src=WAN.host_mac, dst=WAN.firewall_mac)
    header = {4: IP, 6: IPv6}[version](src=SERVER[version], dst=kernel)
    with firewall.dropping("host-denied"), contextlib.closing(Wire(network.server)) as wire:
        wire.send(link / header / TCP(sport=5004, dport=port, flags="S"))


@pytest.mark.usefixtures("firewall")
def test_a_second_firewall_leaves_the_first_its_program(network, config):
    programs = [program_on(network, name) for name in ("lan", "wan")]
    assert "ports.lan: another turnpike-dp is running on lan" in refusal(network, config)
    assert [program_on(network, name) for name in ("lan", "wan")] == programs
    assert forwards(network, 4)


def test_too_little_privilege_is_named(network, config):
    said = refusal(network, config, "setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin")
    assert "ports.wan.xdp: the kernel refused the XDP program" in said


@pytest.mark.parametrize("vlan", [None, 7])
def test_a_blocked_host_never_reaches_dpdk(network, firewall, version, vlan):
    frames = [frame_from(STRANGER[version], vlan)] * 200

    def received():
        return firewall.ask("show", "ports")["ports"][WAN.index]["received"]["packets"]

    firewall.ask("block", STRANGER[version])
    before = received()
    assert drops_of(network, firewall, frames) == {"blocked": len(frames)}
    assert received() - before < len(frames)  # The hosts send a little of their own.
    firewall.ask("unblock", STRANGER[version])
    assert drops_of(network, firewall, frames[:1]) == {"no-interface" if vlan else "policy-deny": 1}


def test_a_block_lapses(network, firewall):
    firewall.ask("block", STRANGER[4], "--for", "1s")
    frames = [frame_from(STRANGER[4])]
    wait_until(lambda: drops_of(network, firewall, frames) == {"policy-deny": 1}, "its end")


def test_neither_a_block_nor_a_feed_locks_management_out(network, firewall, version):
    firewall.ask("block", SERVER[version])
    firewall.ask("feed", "add", "bad", SERVER[version])
    forget_neighbors(network)
    assert reaches_kernel(network, KERNEL[version])
    firewall.ask("unblock", SERVER[version])
    firewall.ask("feed", "remove", "bad", SERVER[version])


@pytest.mark.parametrize("size", [1, 5, 5000])
def test_a_feed_drops_its_ranges_and_not_their_neighbors(network, firewall, tmp_path, size):
    dice = random.Random(size)
    ranges = []
    for base, step in (("100.64.0.0", 16), ("2001:db8:f::", 2**62 + 16)):
        firsts = (ipaddress.ip_address(base) + (1 + i) * step for i in range(size))
        ranges.append([(first, first + dice.randrange(8)) for first in firsts])
    file = tmp_path / "feed"
    file.write_text("".join(f"{first}-{last}\n" for each in ranges for first, last in each))
    firewall.ask("feed", "load", "bad", file)

    tried = [r for each in ranges for r in (each[0], each[-1], *dice.choices(each, k=20))]
    inside = [frame_from(end, dice.choice([None, 7])) for ends in tried for end in ends]
    beside = [frame_from(end) for first, last in tried for end in (first - 1, last + 1)]
    assert drops_of(network, firewall, inside) == {"xdp-feed": len(inside)}
    assert drops_of(network, firewall, beside) == {"no-return-route": len(beside)}


def test_a_commit_chooses_the_feeds(network, firewall, config):
    frames = [frame_from(STRANGER[4])]
    firewall.ask("feed", "add", "worse", STRANGER[4])
    assert drops_of(network, firewall, frames) == {"policy-deny": 1}
    commit(firewall, xdp_config(feeds=["worse", "bad"]))
    assert drops_of(network, firewall, frames) == {"xdp-feed": 1}
    commit(firewall, config)
    assert drops_of(network, firewall, frames) == {"policy-deny": 1}


def test_no_packet_slips_through_while_feeds_change(network, firewall, config):
    listed, most_frames = WAN.address(4, 77), 50_000
    firewall.ask("feed", "add", "bad", listed)
    before, frame, is_done = firewall.drops(), bytes(frame_from(listed)), threading.Event()

    def send():
        sent = 0
        with contextlib.closing(Wire(network.server)) as wire:
            while sent == 0 or (sent < most_frames and not is_done.wait(0.0002)):
                wire.send(frame)
                sent += 1
        return sent

    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(send)
        try:
            for verb in ("add", "remove"):
                firewall.ask("feed", verb, "bad", "192.0.2.77")
                commit(firewall, xdp_config(feeds=["worse", "bad"]))
                commit(firewall, config)
        finally:
            is_done.set()
    sent = sending.result()
    wait_until(lambda: (firewall.drops() - before)["xdp-feed"] == sent, "every frame's drop")


def test_its_drops_are_recorded_and_the_counters_add_up(network, firewall):
    firewall.ask("feed", "add", "bad", "192.0.2.99")
    drops_of(network, firewall, [frame_from("192.0.2.99")])

    def recorded():
        drops = firewall.ask("show", "drops", "--reason", "xdp-feed")["drops"]
        return ("outside", "192.0.2.99") in [(d["interface"], d["source"]) for d in drops]

    def adds_up():
        packets = firewall.status()["packets"]
        return packets["received"] == sum(
            packets[end] for end in ("express", "slow", "host", "dropped")
        )

    wait_until(recorded, "the record")
    wait_until(adds_up, "each packet to end in one place")


def test_explain_tells_of_the_shield(firewall, kernel, version):
    server, stranger, client = SERVER[version], STRANGER[version], CLIENT[version]
    assert explained(firewall, server, kernel, OFFERED) == ("host", None, None)
    assert explained(firewall, server, kernel, NOT_OFFERED) == ("drop", "host-denied", None)
    assert explained(firewall, stranger, kernel, OFFERED) == ("drop", "host-denied", None)
    assert explained(firewall, stranger, client, 80) == ("drop", "policy-deny", None)
    firewall.ask("feed", "add", "bad", stranger)
    assert explained(firewall, stranger, client, 80) == ("drop", "xdp-feed", "bad")
    firewall.ask("feed", "remove", "bad", stranger)


@contextlib.contextmanager
def dataplane_killed(firewall):
    """Its supervisor is held, so that it stays dead."""
    pid = firewall.status()["dataplane"]["pid"]
    firewall.process.send_signal(signal.SIGSTOP)
    try:
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_running(pid), "the data plane to die")
        yield
    finally:
        firewall.process.send_signal(signal.SIGCONT)

    def is_back():
        dataplane = firewall.status()["dataplane"]
        return dataplane["pid"] != pid and dataplane["state"] == "forwarding"

    wait_until(is_back, "the restart")


def test_the_kernel_stays_reachable_and_closed_without_the_data_plane(network, firewall):
    listed = WAN.address(4, 78)
    firewall.ask("feed", "add", "bad", listed)
    with (
        Tcp(network.server, network.chassis, (KERNEL[4], OFFERED)).open() as earlier,
        dataplane_killed(firewall),
        Udp(network.server, network.chassis, (KERNEL[4], NOT_OFFERED)) as refused,
        Udp(network.server, network.chassis, (WAN.address(4, 11), 1), listen=("", 1)) as other,
    ):
        network.chassis.ip(f"address add {other.to.address}/24 dev wan")
        forget_neighbors(network)
        refused.knock()
        other.knock()
        assert earlier.echo()
        assert reaches_kernel(network, KERNEL[6])
        assert not refused.has_reached_server()
        assert not other.has_reached_server()
    assert forwards(network, 4)
    assert reaches_kernel(network, KERNEL[4])
    assert drops_of(network, firewall, [frame_from(listed)]) == {"xdp-feed": 1}


def test_a_kernel_that_forwards_is_warned_of_and_kept_from_it(spare_network, config):
    network = spare_network
    network.chassis.sysctl("net.ipv4.conf.wan.forwarding", 1)
    network.chassis.ip(f"address add {INSIDE[4]}/24 dev lan")
    with network.firewall(config) as firewall:
        lan, wan, _ = firewall.ask("show", "ports")["ports"]
        assert lan["warning"] is None
        assert "IP forwarding" in wan["warning"]
    broken = xdp_config(management=MANAGEMENT)
    broken["ports"]["lan"]["speed"] = "10g"
    assert "ports.lan.speed" in refusal(network, broken)
    assert network.chassis.ping(CLIENT[4])
    with Udp(network.server, network.client, (CLIENT[4], 5003)) as talk:
        talk.knock()
        assert reaches_kernel(network, KERNEL[4])
        assert not talk.has_reached_server()
        network.chassis.ip("link set dev wan xdp off")
        talk.knock()
        wait_until(talk.has_reached_server, "the kernel to forward")


def test_a_queue_without_a_socket_is_the_kernels_until_there_is_management(spare_network):
    network, address = spare_network, "198.51.100.1"
    peer = f"peer eth1 netns {network.server.namespace} numtxqueues 1 numrxqueues 2"
    network.chassis.ip(f"link add wide up numtxqueues 2 numrxqueues 2 type veth {peer}")
    network.chassis.ip(f"address add {address}/24 dev wide")
    network.server.ip("address add 198.51.100.2/24 dev eth1")
    network.server.ip("link set eth1 up")
    device = "net_af_xdp1,iface=wide,start_queue=1"
    with network.firewall(xdp_config(device)) as firewall:
        assert network.server.ping(address)
        commit(firewall, xdp_config(device, management={"addresses": ["198.51.100.9"]}))
        with firewall.dropping("xdp-unpolled"):
            network.server.ping_in_vain(address)
    assert program_on(network, "wide") is None
    assert network.server.ping(address)


def libxdp_program():
    [path] = Path("/usr/lib").glob("*/bpf/xsk_def_xdp_prog.o")
    return path


def test_a_port_with_its_own_program_works(spare_network):
    config = xdp_config(f"net_af_xdp1,iface=wan,xdp_prog={libxdp_program()}")
    with spare_network.firewall(config):
        assert forwards(spare_network, 4)


def test_another_program_on_the_interface_is_left_there(spare_network, config):
    """Such as the driver's own, which a data plane without the shield leaves when it is killed."""
    network = spare_network
    network.chassis.ip(f"link set dev wan xdp object {libxdp_program()} section xdp")
    program = program_on(network)
    assert program is not None
    assert "ports.wan.xdp: wan has another XDP program" in refusal(network, config)
    with network.firewall(xdp_config()) as firewall:
        assert forwards(network, 4)
        commit(firewall, config)
        assert "do nothing" in firewall.ask("show", "ports")["ports"][WAN.index]["warning"]
    assert program_on(network) == program
