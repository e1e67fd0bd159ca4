"""The host behind Turnpike's taps, with Debian's daemons on it and real peers around it."""

import contextlib
import copy
import json
import os
import re
import shlex
import shutil
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from scapy.layers.inet6 import ICMPv6ND_RA, ICMPv6ND_RS, ICMPv6NDOptSrcLLAddr, IPv6
from scapy.layers.l2 import ARP, Dot1Q, Ether

from lab.firewall import Firewall
from lab.host import Host
from lab.network import CLIENT, DMZ, INSIDE, LAN, SERVER, WAN, lab_config, null_config
from lab.pair import PairNetwork, own_address, pair_config
from lab.programs import ROOT, TURNPIKE, faults_in_units, output_of, stop
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until
from lab.wire import Wire

EXAMPLES = ROOT / "conf/host"
OSPF, BGP = 89, 179
SERVICES = ["ping", "bgp", "ospf", "dns"]


def tapped(config, host):
    config = copy.deepcopy(config) | {"host": {"namespaces": host.namespace}}
    config["zones"]["trust"]["host-inbound"] = SERVICES
    for interface in config["interfaces"].values():
        interface.setdefault("tap", "port" not in interface or "bridge" not in interface)
    return config


def try_commit(firewall, config):
    firewall.config_file.write_text(json.dumps(config))
    return firewall.command("commit", firewall.config_file)


def commit(firewall, config):
    output_of(try_commit(firewall, config))


def links_of(host):
    return {link["ifname"]: link for link in json.loads(host.ip("-json address"))}


def addresses_of(link):
    return {f"{each['local']}/{each['prefixlen']}" for each in link["addr_info"]}


class Named(Host):
    """A namespace that the test does not make."""

    def __init__(self, namespace):
        self.namespace = namespace

    def exists(self):
        return Path("/run/netns", self.namespace).exists()

    def close(self):
        if self.exists():
            super().close()


class Bare(Host):
    """Unlike `ip netns exec`, it leaves a program the machine's mounts."""

    prefix = ()

    def start(self, *command, log):
        with log.open("w") as output:
            return subprocess.Popen(
                ["nsenter", f"--net=/run/netns/{self.namespace}", *self.prefix, *map(str, command)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )


@contextlib.contextmanager
def daemon(host, log, *command):
    process = host.start(*command, log=log)
    try:
        yield process
    finally:
        stop(process)
        print(log.read_text())


def ospf_crosses(sender, receiver, version):
    """Each is a host and its device. Whether a datagram to AllSPFRouters arrives, in pieces."""
    family, group = (socket.AF_INET, "224.0.0.5") if version == 4 else (socket.AF_INET6, "ff02::5")
    data = os.urandom(2000)
    wait_until(lambda: links_of(sender[0])[sender[1]]["operstate"] == "UP", "the link")
    with contextlib.ExitStack() as stack:
        sockets = []
        for host, device in (sender, receiver):
            made = stack.enter_context(host.socket(family, socket.SOCK_RAW, OSPF))
            made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
            sockets.append(made)
        index = struct.pack("I", links_of(receiver[0])[receiver[1]]["ifindex"])
        packed = socket.inet_pton(family, group)
        if version == 4:
            sockets[1].setsockopt(0, socket.IP_ADD_MEMBERSHIP, packed + bytes(4) + index)
        else:
            sockets[1].setsockopt(socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, packed + index)
        sockets[0].sendto(data, (group, 0))
        return sockets[1].recv(65535).endswith(data)


@pytest.fixture(scope="class")
def host(root):
    with contextlib.closing(Host("host")) as made:
        yield made


@pytest.fixture(scope="class")
def config(host):
    return tapped(lab_config(), host)


@pytest.fixture(scope="class")
def firewall(network, config):
    with network.firewall(config) as running:
        yield running


class TestTaps:
    def test_a_tap_looks_like_its_interface(self, firewall, host):
        inside = links_of(host)["inside"]
        assert (inside["address"], inside["mtu"]) == (LAN.firewall_mac, 1500)
        assert addresses_of(inside) == {*LAN.addresses_with_lengths(1), "fe80::ff:fe00:1/64"}
        forwarding = host.run("sysctl", "-n", "net.ipv4.ip_forward", "net.ipv6.conf.all.forwarding")
        assert output_of(forwarding).split() == ["0", "0"]

    def test_connections_work_from_either_end(self, network, firewall, host, version):
        assert host.ping(SERVER[version], "-s", 3000)
        with Tcp(network.client, host, (INSIDE[version], BGP)) as talk:
            assert talk.open().echo(200_000)
        with Tcp(host, network.server, (SERVER[version], BGP)) as talk:
            assert talk.open().echo(200_000)
        assert firewall.ask("show", "sessions")["sessions"] == []

    def test_multicast_crosses_both_ways(self, network, firewall, host, version):
        ends = (network.client, "eth0"), (host, "inside")
        assert ospf_crosses(*ends, version)
        assert ospf_crosses(*reversed(ends), version)

    def test_the_host_hears_errors_and_no_stranger(self, network, firewall, host, version):
        with Udp(host, network.server, (SERVER[version], 9), listen=(SERVER[version], 10)) as talk:
            assert talk.provoke_error().sender == SERVER[version]
        with Udp(network.server, host, (WAN.address(version, 1), 53)) as talk:
            with firewall.dropping("host-denied"):
                talk.knock()
            assert not talk.has_reached_server()

    def test_commands_tell_of_it(self, network, firewall, host):
        story = firewall.ask("explain", "tcp", f"{CLIENT[4]}:40000", f"{INSIDE[4]}:{BGP}")
        assert story["verdict"] == "host"
        assert f"tap inside in namespace {host.namespace}" in story["steps"][-1]["decision"]
        with Udp(host, network.server, (SERVER[4], 7)) as talk:
            assert talk.open().echo()
            story = firewall.ask("explain", "udp", f"{SERVER[4]}:7", "{}:{}".format(*talk.source))
        assert story["verdict"] == "host"
        shown = firewall.ask("show", "host")
        [outside] = [tap for tap in shown["taps"] if tap["tap"] == "outside"]
        assert min(outside["to-host"], outside["from-host"], shown["flows"]["open"]) > 0
        text = output_of(firewall.command("show", "host"))
        assert re.search(rf"outside +{host.namespace} +outside +up", text)

    def test_commits_and_restarts_disturb_no_other_tap(self, network, firewall, host, config):
        changed = copy.deepcopy(config)
        changed["ports"]["dmz"]["disabled"] = True
        changed["interfaces"]["outside"] |= {"tap": "uplink"}
        changed["interfaces"]["servers"] |= {"mtu": 1400, "addresses": ["192.0.2.1/25"]}
        with Tcp(host, network.client, (CLIENT[6], BGP)) as talk:
            talk.open()
            index = links_of(host)["inside"]["ifindex"]
            commit(firewall, changed)
            links = links_of(host)
            assert set(links) == {"lo", "inside", "uplink", "servers"}
            assert links["servers"]["mtu"] == 1400
            assert addresses_of(links["servers"]) == {"192.0.2.1/25", "fe80::ff:fe00:201/64"}
            assert "LOWER_UP" not in links["servers"]["flags"]
            assert talk.echo()

            assert firewall.stop() == 0
            assert "LOWER_UP" not in links_of(host)["inside"]["flags"]
            firewall.start(config)
            network.wait_for_links()
            assert talk.echo()
        assert set(links_of(host)) == {"lo", "inside", "outside", "servers"}
        assert links_of(host)["inside"]["ifindex"] == index


def test_taps_on_a_bridge_a_loopback_and_a_vlan(network, host, version):
    loopback = {4: "10.255.0.1", 6: "2001:db8:ff::1"}
    prefixes = [f"{loopback[4]}/32", f"{loopback[6]}/128"]
    interfaces = {
        "left": {"port": "lan", "bridge": "office", "zone": "wired"},
        "right": {"port": "dmz", "bridge": "office", "zone": "wired"},
        "office": {"bridge": "office", "zone": "trust", "addresses": LAN.addresses_with_lengths(1)},
        "self": {"loopback": True, "zone": "trust", "addresses": prefixes},
        "tagged": {"port": "wan", "vlan": 7, "zone": "trust", "addresses": ["10.7.0.1/24"]},
    }
    zones = {"trust": {}, "wired": {}}
    config = lab_config(interfaces=interfaces, zones=zones, bridges={"office": {}}, policies=[])
    with network.firewall(tapped(config, host)), contextlib.closing(Wire(network.server)) as wire:
        network.client.ip("neighbour flush dev eth0")
        ends = (network.client, "eth0"), (host, "office")
        assert ospf_crosses(*ends, version)
        assert ospf_crosses(*reversed(ends), version)
        with Tcp(network.client, host, (loopback[version], BGP)) as talk:
            assert talk.open().echo(20_000)
        host.ping_in_vain("10.7.0.2")
        assert wire.receive(Dot1Q).vlan == 7
        wire.send(
            Ether(src=WAN.host_mac, dst=WAN.firewall_mac)
            / Dot1Q(vlan=7)
            / ARP(op="is-at", hwsrc=WAN.host_mac, psrc="10.7.0.2", pdst="10.7.0.1")
        )
        wait_until(lambda: WAN.host_mac in host.ip("neighbour show dev tagged"), "the answer")
    network.client.ip("neighbour flush dev eth0")


class TestNamespaces:
    @pytest.fixture
    def chassis(self, root):
        with contextlib.closing(Bare("chassis")) as made:
            yield made

    @pytest.fixture
    def names(self, chassis):
        """The default router's namespace, and a tenant's."""
        prefix = f"{chassis.namespace}-made"
        own, acme = Named(prefix), Named(f"{prefix}.acme.default")
        with contextlib.closing(own), contextlib.closing(acme):
            yield own, acme

    def test_they_come_and_go_with_their_routers(self, chassis, names):
        own, acme = names
        config = tapped(null_config(), own)
        link = {"link": "up", "zone": "trust", "tap": True}
        config["interfaces"]["down"] = link | {"addresses": ["100.64.0.1/30"]}
        inner = {
            "zones": {"trust": {"host-inbound": ["ospf"]}},
            "interfaces": {"up": link | {"addresses": ["100.64.0.2/30"]}},
        }
        config["tenants"] = {"acme": {"links": ["up"], "quota": {"taps": 2}, "config": inner}}
        with Firewall(chassis) as firewall:
            firewall.start(null_config())
            threads = Path(f"/proc/{firewall.status()['dataplane']['pid']}/task")
            assert "taps\n" not in {each.read_text() for each in threads.glob("*/comm")}
            firewall.config_file.write_text(json.dumps(config))
            output_of(firewall.command("commit", "--preview", firewall.config_file))
            assert not own.exists()

            commit(firewall, config)
            assert "taps\n" in {each.read_text() for each in threads.glob("*/comm")}
            assert ospf_crosses((own, "down"), (acme, "up"), 6)
            with Tcp(acme, own, ("100.64.0.1", BGP)) as talk:
                assert talk.open().echo(20_000)
            seen = firewall.ask("show", "host", "--tenant", "acme")
            assert list(seen) == ["taps"]
            assert [tap["interface"] for tap in seen["taps"]] == ["up"]

            commit(firewall, null_config(host=config["host"]))
            assert set(links_of(own)) == {"lo"}
            assert not acme.exists()

    def test_a_second_data_plane_is_refused_and_changes_nothing(self, chassis, names):
        own, _ = names
        config = tapped(null_config(), own)
        with Firewall(chassis) as first, Firewall(chassis) as second:
            first.start(config)
            second.start(null_config())
            refusal = try_commit(second, config)
            assert refusal.returncode == 1
            assert "another turnpike-dp has the network namespace" in refusal.stderr
            assert "LOWER_UP" in links_of(own)["inside"]["flags"]

    def test_a_failed_commit_leaves_no_tap(self, chassis, host):
        host.ip("link add servers type bridge")
        with Firewall(chassis) as firewall:
            firewall.start(null_config())
            assert (
                "cannot make the tap servers"
                in try_commit(firewall, tapped(null_config(), host)).stderr
            )
            assert set(links_of(host)) == {"lo", "servers"}

    def test_only_taps_need_the_privilege(self, chassis, names):
        own, _ = names
        chassis.prefix = ("setpriv", "--bounding-set=-sys_admin")
        with Firewall(chassis) as firewall:
            firewall.start(null_config())
            assert "CAP_SYS_ADMIN" in try_commit(firewall, tapped(null_config(), own)).stderr
            assert not own.exists()


class TestExamples:
    @pytest.fixture(scope="class")
    def config(self, host):
        example = json.loads((ROOT / "conf/host-services.json").read_text())
        for link in (LAN, DMZ):
            example["ports"][link.port]["mac"] = link.firewall_mac
        example["ports"]["wan"] = {"device": "net_tap2,iface=wan-tap"}
        return example | {"host": {"namespaces": host.namespace}}

    def test_a_client_gets_a_lease_through_the_relay(self, network, firewall, host, tmp_path):
        lines = shlex.split((EXAMPLES / "isc-dhcp-relay").read_text(), comments=True)
        settings = dict(line.split("=", 1) for line in lines)
        relay = ["dhcrelay", "-d", "--no-pid", *settings["OPTIONS"].split(), settings["SERVERS"]]
        server = ["dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0", "--no-ping"]
        server += ["--dhcp-range=198.18.0.50,198.18.0.50,255.255.255.0", "--leasefile-ro"]
        (tmp_path / "client.conf").write_text("initial-interval 1; backoff-cutoff 2;")
        client = ["dhclient", "-d", "--no-pid", "-sf", "/bin/true", "-lf", tmp_path / "leases"]
        client += ["-cf", tmp_path / "client.conf", "eth0"]
        with (
            daemon(network.backend, tmp_path / "server", *server),
            daemon(host, tmp_path / "relay", *relay),
            daemon(network.client, tmp_path / "client", *client),
        ):
            wait_until(
                lambda: "bound to 198.18.0.50" in (tmp_path / "client").read_text(), "a lease"
            )

    def test_radvd_answers_and_a_client_takes_the_prefix(self, network, firewall, host, tmp_path):
        file = Path(shutil.copy(EXAMPLES / "radvd.conf", tmp_path))
        file.chmod(0o644)
        radvd = ["radvd", "--nodaemon", "-m", "stderr", "-C", file, "-p", tmp_path / "pid"]
        asker, formed = "fe80::ff:fe00:2", "2001:db8:a::ff:fe00:2/64"
        question = (
            Ether(src=LAN.host_mac, dst="33:33:00:00:00:02")
            / IPv6(src=asker, dst="ff02::2")
            / ICMPv6ND_RS()
            / ICMPv6NDOptSrcLLAddr(lladdr=LAN.host_mac)
        )
        with daemon(host, tmp_path / "log", *radvd):
            wait_until(
                lambda: formed in addresses_of(links_of(network.client)["eth0"]),
                "an address from the prefix",
            )
            with contextlib.closing(Wire(network.client)) as wire:
                wire.send(question)
                wait_until(lambda: wire.receive(ICMPv6ND_RA)[IPv6].dst == asker, "an answer")

    def test_the_drop_ins_fit_the_unit(self, tmp_path):
        text = (ROOT / "dist/turnpike-dp.service.in").read_text()
        for name, drop_in in (("turnpike-dp", "taps.conf"), ("daemon", "in-namespace.conf")):
            unit = tmp_path / f"{name}.service"
            unit.write_text(text.replace("@bindir@", str(TURNPIKE.parent)))
            (tmp_path / f"{name}.service.d").mkdir()
            shutil.copy(EXAMPLES / drop_in, tmp_path / f"{name}.service.d")
            assert faults_in_units(unit) == []
        with_mounts = set(re.findall(r"^(Pr(?:otect|ivate)\w+|\w+Paths)=", text, re.MULTILINE))
        lifted = re.findall(r"^(\w+)=(?:no|default|)$", (EXAMPLES / "taps.conf").read_text(), re.M)
        assert with_mounts == set(lifted)


def test_each_members_connections_outlast_a_failover(root):
    with contextlib.ExitStack() as stack:
        network = stack.enter_context(PairNetwork())
        hosts = {name: stack.enter_context(contextlib.closing(Host(name))) for name in "ab"}
        config = tapped(pair_config(), hosts["a"])
        config["cluster"]["members"]["b"]["host"] = {"namespaces": hosts["b"].namespace}
        members = [stack.enter_context(network.member(name)) for name in hosts]
        for member in members:
            member.start(config)
        master, standby = network.settle(*members)
        talks = [
            stack.enter_context(Tcp(network.client, host, (own_address(version, name), BGP))).open()
            for name, host in hosts.items()
            for version in (4, 6)
        ]
        for _ in range(2):
            assert all(talk.echo() for talk in talks)
            for host in hosts.values():
                assert ospf_crosses((network.client, "eth0"), (host, "inside"), 6)
                assert ospf_crosses((host, "inside"), (network.client, "eth0"), 4)
                assert host.ping("fe80::ff:fe00:2%inside")
            assert hosts[master.name].ping(SERVER[4])
            withheld = standby.ask("show", "host")["outbound"]["standby"]
            hosts[standby.name].ping_in_vain(SERVER[6])
            wait_until(
                lambda s=standby, n=withheld: s.ask("show", "host")["outbound"]["standby"] > n,
                "the standby to withhold a packet",
            )
            output_of(master.command("cluster", "failover"))
            standby.wait_for_role("master")
            master, standby = network.settle(*members)
