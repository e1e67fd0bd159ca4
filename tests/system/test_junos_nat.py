"""Imported NAT translates as Juniper's documentation prescribes."""

import pytest

from lab.junos import BRANCH, FAR, LAB, OPEN, PC, WEB, policy, under

SERVER = f"{FAR}:80"


def source_set(name, came, goes, address, match="source-address 0.0.0.0/0"):
    return f"set security nat source pool {name} address {address}\n" + under(
        f"security nat source rule-set {name}",
        f"from {came}\nto {goes}\nrule r match {match}\nrule r then source-nat pool {name}",
    )


def test_the_most_specific_rule_set_wins_whatever_the_order(srx):
    sets = [
        source_set("a", "routing-instance default", "zone untrust", "192.0.2.1"),
        source_set("b", "zone trust", "zone untrust", "192.0.2.2"),
        source_set("c", "interface ge-0/0/2.0", "zone untrust", "192.0.2.3"),
        source_set("d", "zone trust", "interface ge-0/0/0.0", "192.0.2.4", "destination-port 25"),
    ]
    for order in sets, reversed(sets):
        imported = srx(BRANCH + OPEN + "".join(order))
        flows = [(WEB, SERVER), (PC, SERVER), (LAB, SERVER), (LAB, f"{FAR}:25")]
        sources = [imported.translates(f"{host}:5000", server)[0] for host, server in flows]
        assert sources == [f"192.0.2.{n}:5000" for n in (1, 2, 3, 4)]


def test_a_zone_that_nat_divides_keeps_its_policies(srx):
    nat = source_set("c", "interface ge-0/0/2.0", "zone untrust", "192.0.2.3")
    imported = srx(BRANCH + nat + policy("out") + policy("within", zones="trust trust"))
    assert all(imported.passes(*pair) for pair in [(PC, FAR), (LAB, FAR), (PC, LAB), (LAB, PC)])


def test_interface_off_and_the_ports_of_pools(srx):
    imported = srx(
        BRANCH
        + OPEN
        + under(
            "security nat source",
            """pool narrow address 192.0.2.8/32 to 192.0.2.8/32
            pool narrow port range 7000 to 7000
            rule-set s from zone [ trust dmz ]
            rule-set s to zone untrust
            rule-set s rule spared match source-address 10.0.1.5/32 protocol udp
            rule-set s rule spared then source-nat off
            rule-set s rule dmz match source-address 10.0.3.0/24
            rule-set s rule dmz then source-nat pool narrow
            rule-set s rule rest match source-address 10.0.0.0/8
            rule-set s rule rest then source-nat interface""",
        )
    )
    assert imported.translates(f"{PC}:5000", SERVER, "udp")[0] == f"{PC}:5000"
    assert imported.translates(f"{PC}:5000", SERVER)[0] == "203.0.113.2:5000"
    assert imported.translates(f"{WEB}:5000", SERVER)[0] == "192.0.2.8:7000"
    assert imported.config["interfaces"]["ge-0-0-0.0"]["proxy-arp"] is False


def test_policies_see_the_destination_after_its_translation(srx):
    imported = srx(
        BRANCH
        + "set security address-book global address web 10.0.3.0/24\n"
        + policy("in", zones="untrust dmz", destination="web", application="junos-http")
        + "set security nat proxy-arp interface ge-0/0/0.0 address 203.0.113.9/32\n"
        + under(
            "security nat destination",
            """pool one address 10.0.3.5/32
            pool one address port 80
            pool four address 10.0.3.8/30
            rule-set in from zone untrust
            rule-set in rule a match destination-address 203.0.113.9/32
            rule-set in rule a match destination-port 8080
            rule-set in rule a then destination-nat pool one
            rule-set in rule b match destination-address 192.0.2.4/30
            rule-set in rule b then destination-nat pool four""",
        )
    )
    assert imported.translates(f"{FAR}:5000", "203.0.113.9:8080")[1] == f"{WEB}:80"
    assert imported.translates(f"{FAR}:5000", "192.0.2.6:80")[1] == "10.0.3.10:80"
    assert not imported.passes(FAR, "192.0.2.6", 22)
    assert "proxy-arp" not in imported.config["interfaces"]["ge-0-0-0.0"]


def test_static_nat_holds_both_ways_and_wins(srx):
    imported = srx(
        BRANCH
        + OPEN
        + source_set("all", "zone [ trust dmz ]", "zone untrust", "192.0.2.200")
        + "set security address-book global address lab 10.0.2.0/28\n"
        + under(
            "security nat static rule-set in",
            """from zone untrust
            rule net match destination-address 192.0.2.16/28
            rule net then static-nat prefix-name lab
            rule port match destination-address 192.0.2.1/32
            rule port match destination-port 2222 to 2223
            rule port then static-nat prefix 10.0.3.5/32
            rule port then static-nat prefix mapped-port 22 to 23
            rule rest match destination-address 192.0.2.1/32
            rule rest then static-nat prefix 10.0.1.5/32
            rule friend match destination-address 192.0.2.2/32 source-address 198.51.100.7/32
            rule friend then static-nat prefix 10.0.1.6/32""",
        )
    )
    assert imported.status == 0
    inwards = {"192.0.2.21:80": f"{LAB}:80", "192.0.2.1:2223": f"{WEB}:23"}
    inwards |= {"192.0.2.1:80": f"{PC}:80", "192.0.2.2:80": "10.0.1.6:80"}
    assert {each: imported.translates(f"{FAR}:5000", each)[1] for each in inwards} == inwards
    outwards = {f"{LAB}:5000": "192.0.2.21:5000", f"{WEB}:22": "192.0.2.1:2222"}
    outwards |= {f"{WEB}:5000": "192.0.2.200:5000", "10.0.1.6:5000": "192.0.2.2:5000"}
    assert {each: imported.translates(each, SERVER)[0] for each in outwards} == outwards
    assert imported.translates("198.51.100.8:5000", "192.0.2.2:80")[1] == "192.0.2.2:80"


def test_what_turnpike_refuses_is_left_out_and_reported(srx):
    nat64 = source_set("s", "zone trust", "zone untrust", "192.0.2.1", "source-address ::/0")
    imported = srx(BRANCH + OPEN + nat64)
    assert imported.status == 3
    assert "left out" in imported.statement("then source-nat")["reason"]
    assert imported.passes(PC, FAR)


@pytest.mark.parametrize(
    "text",
    [
        under(
            "security nat",
            """source pool p address 192.0.2.8/32
            source pool p port range 7000
            source pool p port range to 7001
            static rule-set in from zone untrust
            static rule-set in rule r match destination-address 192.0.2.1/32
            static rule-set in rule r match destination-port 2222
            static rule-set in rule r match destination-port to 2223
            static rule-set in rule r then static-nat prefix 10.0.3.5/32
            static rule-set in rule r then static-nat prefix mapped-port 22
            static rule-set in rule r then static-nat prefix mapped-port to 23""",
        ),
        """security { nat {
            source { pool p { address { 192.0.2.8/32; } port { range { 7000; to { 7001; } } } } }
            static { rule-set in { from zone untrust; rule r {
                match { destination-address 192.0.2.1/32; destination-port 2222 to 2223; }
                then { static-nat { prefix { 10.0.3.5/32; mapped-port 22 to 23; } } }
            } } }
        } }""",
    ],
    ids=["set", "braces"],
)
def test_ranges_of_ports_as_the_srx_prints_them(srx, text):
    imported = srx(BRANCH + OPEN + text)
    assert imported.status == 0
    assert imported.translates(f"{FAR}:5000", "192.0.2.1:2223")[1] == f"{WEB}:23"
    assert imported.config["nat"]["pools"]["p"]["port-range"] == "7000-7001"


def test_what_is_written_wins_over_a_later_group(srx):
    imported = srx(
        BRANCH
        + OPEN
        + source_set("s", "zone trust", "zone untrust", "192.0.2.1")
        + "set security nat source pool other address 192.0.2.2\n"
        + "set groups g security nat source rule-set s rule r then source-nat pool other\n"
        + "set apply-groups g\n"
    )
    assert imported.translates(f"{PC}:5000", SERVER)[0] == "192.0.2.1:5000"
