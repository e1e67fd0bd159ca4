"""Imported interfaces, routes, screens, tunnels, logical systems and clusters."""

import pytest

from lab.junos import BRANCH, FAR, LAB, OPEN, PC, WEB, policy, under
from lab.programs import TURNPIKE, run


def route_of(imported, source, destination, *options):
    steps = imported.explain("tcp", source, f"{destination}:80", *options)["steps"]
    return next(step["decision"] for step in steps if step["step"] == "route")


def test_vlans_on_a_bundle_and_the_units_of_mtus(srx):
    imported = srx(
        OPEN
        + under(
            "interfaces",
            """xe-0/0/0 gigether-options 802.3ad ae0
            xe-0/0/1 gigether-options 802.3ad ae0
            ae0 vlan-tagging
            ae0 mtu 9018
            ae0 aggregated-ether-options lacp active
            ae0 aggregated-ether-options minimum-links 2
            ae0 unit 1 vlan-id 10 family inet address 10.0.1.1/24
            ae0 unit 2 vlan-id 20 family inet address 10.0.2.1/24
            ae0 unit 2 family inet mtu 1400""",
        )
        + "set security zones security-zone all-of-it interfaces all\n",
        "--port=xe-0/0/1=net_null0",
    )
    assert imported.report["counts"]["unsupported"] == 0
    assert imported.passes(PC, LAB)
    units = [(each["vlan"], each["mtu"]) for each in imported.config["interfaces"].values()]
    assert units == [(10, 9000), (20, 1400)]
    assert imported.config["ports"]["ae0"]["bundle"] == {
        "devices": ["net_tap0,iface=xe-0-0-0", "net_null0"],
        "min-links": 2,
        "lacp-rate": "fast",
    }


def test_a_switched_vlan_is_free_within_and_routed_by_policy(srx):
    imported = srx(
        BRANCH
        + under(
            "interfaces",
            """interface-range desks member-range ge-0/0/4 to ge-0/0/5
            interface-range desks unit 0 family ethernet-switching vlan members desks
            irb unit 7 family inet address 10.0.7.1/24""",
        )
        + "set vlans desks vlan-id 7\nset vlans desks l3-interface irb.7\n"
        + "set security zones security-zone trust interfaces irb.7\n"
        + policy("web", application="junos-http")
    )
    assert [imported.passes("10.0.7.5", FAR, port) for port in (80, 22)] == [True, False]
    across = ("--interface", "ge-0-0-4.0", "--to-interface", "ge-0-0-5.0")
    assert imported.passes("10.0.7.5", "10.0.7.6", 22, *across)


def test_an_interfaces_own_services_replace_its_zones(srx):
    imported = srx(
        BRANCH
        + under(
            "security zones security-zone",
            """trust host-inbound-traffic system-services all
            trust interfaces ge-0/0/2.0 host-inbound-traffic system-services ssh
            dmz host-inbound-traffic system-services all
            dmz host-inbound-traffic system-services ping except""",
        )
        + "set security address-book global address pc 10.0.1.6\n"
        + policy("no", "deny", "trust junos-host", source="pc")
    )
    pings = [(PC, "10.0.1.1"), ("10.0.1.6", "10.0.1.1"), (LAB, "10.0.2.1"), (WEB, "10.0.3.1")]
    assert [imported.explain("icmp", *each)["verdict"] for each in pings] == ["host"] + ["drop"] * 3


def test_routes_by_preference_metric_and_instance(srx):
    imported = srx(
        BRANCH
        + OPEN
        + under(
            "routing-options static route",
            """172.16.0.0/16 next-hop 10.0.3.9
            172.16.0.0/16 qualified-next-hop 10.0.2.9 preference 4
            172.17.0.0/16 qualified-next-hop 10.0.3.9 metric 20
            172.17.0.0/16 qualified-next-hop 10.0.2.9 metric 10
            172.18.0.0/16 discard
            172.19.0.0/16 next-hop 192.0.2.77""",
        )
        + "set interfaces ge-0/0/4 unit 0 family inet address 10.0.1.1/24\n"
        + "set security zones security-zone guests interfaces ge-0/0/4.0\n"
        + under(
            "routing-instances guests",
            """instance-type virtual-router
            interface ge-0/0/4.0
            routing-options static route 198.51.100.0/24 next-table inet.0""",
        )
    )
    assert all("via 10.0.2.9" in route_of(imported, PC, f"172.{n}.0.1") for n in (16, 17))
    assert not any(imported.passes(PC, f"172.{n}.0.1") for n in (18, 19))
    assert "172.19.0.0/16" in imported.remarks("routes")
    guest = ("--interface", "ge-0-0-4.0")
    assert [imported.passes(PC, each, 80, *guest) for each in (FAR, WEB)] == [True, False]


def test_the_units_of_screens(srx):
    imported = srx(
        BRANCH
        + OPEN
        + "set security zones security-zone trust screen s\n"
        + under(
            "security screen ids-option s",
            """tcp port-scan threshold 1000000
            icmp ip-sweep
            udp flood threshold 5000
            tcp syn-flood attack-threshold 300 timeout 20
            limit-session source-ip-based 40
            ip spoofing""",
        )
    )
    screens = imported.config["zones"]["trust"]["screens"]
    assert screens.pop("spoofing") == "drop"
    assert {name: screen["threshold"] for name, screen in screens.items()} == {
        "port-scan": 50,
        "address-sweep": 10000,
        "udp-flood": 5000,
        "syn-flood": 300,
        "source-sessions": 40,
    }
    assert not imported.passes(LAB, FAR, 80, "--interface", "ge-0-0-1.0")


def vpn(address="198.51.100.9", cipher="aes-256-gcm"):
    return (
        BRANCH
        + OPEN
        + "set interfaces st0 unit 0 family inet\n"
        + under(
            "security",
            f"""zones security-zone vpn interfaces st0.0
            ike proposal i dh-group group19 encryption-algorithm aes-256-cbc
            ike proposal i authentication-algorithm sha-256
            ike policy i proposals i
            ike policy i pre-shared-key ascii-text "$9$hidden"
            ike gateway g ike-policy i address {address} external-interface ge-0/0/0
            ike gateway g version v2-only
            ipsec proposal e encryption-algorithm {cipher}
            ipsec policy e proposals e
            ipsec vpn lyon bind-interface st0.0
            ipsec vpn lyon ike gateway g ipsec-policy e
            ipsec vpn lyon traffic-selector t local-ip 10.0.1.0/24 remote-ip 10.9.0.0/16""",
        )
    )


def test_a_tunnel_and_its_missing_key(srx, tmp_path):
    imported = srx(vpn())
    assert imported.report["counts"]["unsupported"] == 0
    assert "st0.0" in route_of(imported, PC, "10.9.0.1")
    tunnel = imported.config["interfaces"]["st0.0"]["tunnel"]
    assert (tunnel["encryption"], tunnel["ike"]["groups"]) == (["aes256-gcm"], ["ecp256"])
    assert "hidden" not in str((imported.config, imported.report))
    checked = run(TURNPIKE, "check", imported.file, "--state-dir", tmp_path)
    assert checked.returncode == 0
    assert "lyon.key" in checked.stderr


@pytest.mark.parametrize("text", [vpn("lyon.example.com"), vpn(cipher="des-cbc"), vpn("::2")])
def test_the_traffic_of_a_lost_tunnel_does_not_go_out_in_the_clear(srx, text):
    imported = srx(text.replace("inet6 address 2001:db8:f::2/64", "inet6"))
    assert (imported.status, imported.passes(PC, "10.9.0.1")) == (3, False)


def test_logical_systems_become_tenants(srx):
    def system(name, vlan, unit, peer):
        return under(
            f"logical-systems {name}",
            f"""interfaces ge-0/0/5 unit {vlan} vlan-id {vlan} family inet address 10.0.1.1/24
            interfaces lt-0/0/0 unit {unit} encapsulation ethernet peer-unit {peer}
            interfaces lt-0/0/0 unit {unit} family inet address 10.9.9.{unit}/30
            routing-options static route 0.0.0.0/0 next-hop 10.9.9.{peer}
            security zones security-zone trust interfaces ge-0/0/5.{vlan}
            security zones security-zone untrust interfaces lt-0/0/0.{unit}""",
        )

    imported = srx(
        "set interfaces ge-0/0/5 vlan-tagging\n"
        + system("red", 10, 1, 2)
        + system("blue", 20, 2, 1)
        + policy("out").replace("set ", "set logical-systems red ")
        + under("system security-profile small", "flow-session maximum 99\nlogical-system red")
    )
    assert imported.report["counts"]["unsupported"] == 0
    policies = [
        imported.explain("tcp", PC, f"{FAR}:80", "--tenant", each)["policy"]
        for each in ("red", "blue")
    ]
    assert policies == ["out", "default-policy"]
    assert imported.config["tenants"]["red"]["quota"] == {"sessions": 99}


def test_a_chassis_cluster_becomes_a_pair(srx):
    imported = srx(
        OPEN
        + under(
            "chassis cluster redundancy-group",
            "0 node 0 priority 1\n1 node 0 priority 50\n1 node 1 priority 200\n1 preempt",
        )
        + "set groups node0 interfaces fxp0 unit 0 family inet address 192.0.2.1/24\n"
        + 'set apply-groups "${node}"\n'
        + "set routing-options static route 172.16.0.0/12 next-hop 192.0.2.254\n"
        + under(
            "interfaces",
            """ge-0/0/3 gigether-options redundant-parent reth0
            ge-5/0/3 gigether-options redundant-parent reth0
            reth0 redundant-ether-options redundancy-group 1
            reth0 vlan-tagging
            reth0 unit 1 vlan-id 1 family inet address 10.0.1.1/24
            reth0 unit 2 vlan-id 2 family inet address 10.0.2.1/24""",
        )
        + "set security zones security-zone trust interfaces [ reth0.1 reth0.2 ]\n",
        "--port=ge-0/0/3=0000:01:00.0",
        "--port=ge-5/0/3=0000:41:00.0",
    )
    assert imported.report["counts"]["unsupported"] == 0
    assert imported.passes(PC, LAB)
    assert "routes" not in imported.config
    members = imported.config["cluster"]["members"].values()
    found = [(each["priority"], each["ports"]["reth0"]["device"]) for each in members]
    assert found == [(50, "0000:01:00.0"), (200, "0000:41:00.0")]


@pytest.mark.parametrize(
    "guard",
    [
        "forwarding-options family inet filter input f",
        "routing-instances r forwarding-options family inet filter input f",
        "protocols dot1x authenticator interface all",
        "interfaces ge-0/0/1 gigether-options source-address-filter 02:00:00:00:00:01",
        'interfaces interface-range r member "ge-0/0/[1-2]"',
    ],
)
def test_a_guard_that_is_lost_affects_security(srx, guard):
    assert srx(f"{BRANCH}set firewall filter f term t then discard\nset {guard}\n").status == 3


SWITCH = under(
    "",
    """vlans v vlan-id 5
    vlans v l3-interface irb.5
    interfaces irb unit 5 family inet address 10.0.5.1/24
    security zones security-zone trust interfaces irb.5
    interfaces ge-0/0/4 unit 0 family ethernet-switching vlan members v
    interfaces ge-0/0/5 unit 0 family ethernet-switching vlan members v""",
)


def test_a_disabled_interface_has_no_units(srx):
    assert "irb.5" in srx(BRANCH + SWITCH).config["interfaces"]
    assert "irb.5" not in srx(BRANCH + SWITCH + "set interfaces irb disable").config["interfaces"]


def test_transparent_mode_switches_nothing_outside_zones(srx):
    mode = "set protocols l2-learning global-mode"
    assert "bridges" in srx(f"{BRANCH}{SWITCH}{mode} switching").config
    assert "bridges" not in srx(f"{BRANCH}{SWITCH}{mode} transparent-bridge").config


def test_a_vlan_without_a_number_is_reported(srx):
    imported = srx(BRANCH + "set vlans v vlan-id none")
    assert imported.statement("vlan-id none")["status"] == "unsupported"


def test_an_inactive_screen_on_one_line_is_gone(srx):
    imported = srx(
        BRANCH
        + "set security zones security-zone untrust screen s\n"
        + "security { screen { ids-option s { icmp { inactive: flood threshold 5; } } } }"
    )
    assert not imported.config["zones"]["untrust"].get("screens")
