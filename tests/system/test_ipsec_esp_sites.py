"""Two Turnpikes on the outside link, with a tunnel that both show to Linux as a tap."""

import contextlib

import pytest

from lab.firewall import Firewall
from lab.host import Host
from lab.network import CLIENT, OUTSIDE, WAN, lab_config
from lab.traffic import Tcp
from lab.waiting import wait_until

BGP = 179
NEAR, FAR = 1, 3
FAR_MAC = "02:00:00:00:01:03"
LARGE = 200_000


def tunnel_address(version, site):
    return {4: f"10.255.0.{site}", 6: f"2001:db8:ff::{site}"}[version]


def with_tunnel(config, site, other, host):
    def keys(receiver):
        return {"spi": 4096 + receiver, "encryption-key": f"{receiver:02x}" * 36}

    config["zones"]["sites"] = {"host-inbound": ["ping", "bgp"]}
    config["interfaces"]["tunnel"] = {
        "zone": "sites",
        "addresses": [f"{tunnel_address(4, site)}/24", f"{tunnel_address(6, site)}/64"],
        "tap": True,
        "tunnel": {
            "interface": WAN.interface,
            "peer": WAN.address(4, other),
            "manual": {"inbound": keys(site), "outbound": keys(other)},
        },
    }
    return config | {"host": {"namespaces": host.namespace}}


def far_config():
    outside = {"port": WAN.port, "zone": WAN.zone, "addresses": WAN.addresses_with_lengths(FAR)}
    return lab_config(
        ports={WAN.port: {"device": "net_tap0,iface=far-tap", "mac": FAR_MAC}},
        interfaces={WAN.interface: outside},
        routes=[{"prefix": f"{CLIENT[4]}/32", "via": "interface/tunnel"}],
    )


def tunnel_of(site):
    [tunnel] = site.ask("show", "tunnels")["tunnels"]
    return tunnel


@pytest.fixture(scope="module")
def hosts(root):
    with contextlib.closing(Host("near")) as near, contextlib.closing(Host("far")) as far:
        yield {NEAR: near, FAR: far}


@pytest.fixture(scope="module")
def config(hosts):
    return with_tunnel(lab_config(), NEAR, FAR, hosts[NEAR])


@pytest.fixture(scope="module", autouse=True)
def far_firewall(network, firewall, hosts):
    network.chassis.ip("tuntap add far-tap mode tap multi_queue")
    network.chassis.ip(f"link set far-tap master {WAN.port}-switch up")
    with Firewall(network.chassis) as far:
        far.start(with_tunnel(far_config(), FAR, NEAR, hosts[FAR]))
        network.wait_for_links()
        for site in (firewall, far):
            site.wait_for_tunnels("tunnel")
        for host in hosts.values():
            wait_until(lambda host=host: "LOWER_UP" in host.ip("link show tunnel"), "a carrier")
        yield far


def packets_received(firewall):
    return tunnel_of(firewall)["received"]["packets"]


def test_the_host_pings_through_its_tap(firewall, hosts, version):
    before = packets_received(firewall)
    assert hosts[NEAR].ping(tunnel_address(version, FAR))
    assert packets_received(firewall) > before


def test_the_two_hosts_carry_tcp_of_full_size(far_firewall, hosts, version):
    with Tcp(hosts[NEAR], hosts[FAR], (tunnel_address(version, FAR), BGP)) as talk:
        assert talk.open().echo(LARGE)
        assert talk.seen_source.address == tunnel_address(version, NEAR)
    tunnel = tunnel_of(far_firewall)
    assert tunnel["peer"] == OUTSIDE[4]
    assert tunnel["received"]["bytes"] > LARGE


def test_a_client_reaches_the_far_host_through_both(network, hosts):
    hosts[FAR].ip(f"route add {CLIENT[4]} dev tunnel")
    with Tcp(network.client, hosts[FAR], (tunnel_address(4, FAR), BGP)) as talk:
        assert talk.open().echo(LARGE)
