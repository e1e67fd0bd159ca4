"""Tagged and untagged interfaces on one port. Scapy plays the hosts in the VLANs."""

import contextlib
import socket

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import ARP, Dot1Q, Ether

from lab.network import INSIDE, LAN, SERVER, lab_config
from lab.wire import Wire

pytestmark = pytest.mark.usefixtures("firewall")


def address(vlan, number=2):
    return f"198.18.{vlan}.{number}"


def tagged(vlan, to=LAN.firewall_mac):
    return Ether(src=LAN.host_mac, dst=to) / Dot1Q(vlan=vlan)


@pytest.fixture(scope="module")
def config():
    known = [
        {"interface": f"vlan{v}", "address": address(v), "mac": LAN.host_mac} for v in (10, 20)
    ]
    config = lab_config(neighbors=known)
    for vlan, zone in ((10, "trust"), (20, "dmz")):
        addresses = [f"{address(vlan, 1)}/24"]
        interface = {"port": LAN.port, "vlan": vlan, "zone": zone, "addresses": addresses}
        config["interfaces"][f"vlan{vlan}"] = interface
    return config


@pytest.fixture
def trunk(network):
    with contextlib.closing(Wire(network.client)) as wire:
        yield wire


def test_arp_is_answered_in_its_vlan(trunk):
    request = ARP(hwsrc=LAN.host_mac, psrc=address(10), pdst=address(10, 1))
    trunk.send(tagged(10, to="ff:ff:ff:ff:ff:ff") / request)
    reply = trunk.receive(Dot1Q)
    assert (reply.vlan, reply.psrc, reply.hwsrc) == (10, address(10, 1), LAN.firewall_mac)


def test_tag_is_swapped_between_vlans(trunk):
    request = tagged(10) / IP(src=address(10), dst=address(20)) / UDP(sport=4000, dport=5000)
    reply = tagged(20) / IP(src=address(20), dst=address(10)) / UDP(sport=5000, dport=4000)
    # The first round opens the session, and the later ones go express.
    for _ in range(3):
        for frame, vlan in ((request, 20), (reply, 10)):
            trunk.send(frame)
            arrived = trunk.receive(UDP)
            assert (arrived.vlan, arrived[IP].dst) == (vlan, address(vlan))


def test_tag_is_removed_and_added_for_an_untagged_peer(network, trunk):
    header = tagged(10) / IP(src=address(10), dst=SERVER[4]) / UDP(sport=4001, dport=5000)
    full_size = bytes(1472)
    with network.server.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind((SERVER[4], 5000))
        for _ in range(3):
            trunk.send(header / full_size)
            assert server.recvfrom(2000) == (full_size, (address(10), 4001))
            server.sendto(full_size, (address(10), 4001))
            arrived = trunk.receive(UDP)
            assert (arrived.vlan, arrived.load) == (10, full_size)


def test_each_vlan_has_its_own_zone(firewall, trunk):
    with firewall.dropping("policy-deny"):
        trunk.send(tagged(20) / IP(src=address(20), dst=address(10)) / UDP(sport=4002, dport=5000))


def test_unknown_vlan_is_dropped(firewall, trunk):
    with firewall.dropping("no-interface"):
        trunk.send(tagged(30) / IP(src=address(10), dst=SERVER[4]) / UDP(sport=4003, dport=5000))


def test_untagged_interface_shares_the_port(network):
    assert network.client.ping(INSIDE[4])
    assert network.client.ping(SERVER[4])
