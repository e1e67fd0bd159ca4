"""Imported policies and filters give the SRX's verdicts, and never permit more."""

import random

import pytest

from lab.junos import BRANCH, FAR, LAB, OPEN, PC, WEB, policy, under

BOOK = under(
    "security address-book global",
    """address pc 10.0.1.5/32
    address far 198.51.100.0/24
    address site dns-name www.example.com
    address-set mixed address far
    address-set mixed address site""",
)


def test_zone_policies_come_before_global_ones_and_the_default_last(srx):
    imported = srx(
        BRANCH
        + policy("all", "deny", None, application="junos-tcp-any", more="match from-zone trust")
        + policy("web", application="junos-http")
        + OPEN
    )
    assert imported.passes(PC, FAR)
    assert not imported.passes(PC, FAR, 22)
    assert not imported.passes(PC, LAB)
    assert imported.passes(WEB, PC)
    assert imported.passes(PC, FAR, 53, protocol="udp")


def test_one_zone_needs_a_policy_within_it(srx):
    assert not srx(BRANCH + policy("out")).passes(PC, LAB)


def test_each_zone_has_its_own_names(srx):
    imported = srx(
        BRANCH
        + "set security zones security-zone trust address-book address boss 10.0.1.5/32\n"
        + "set security address-book servers address boss 10.0.3.5/32\n"
        + "set security address-book servers attach zone dmz\n"
        + "set security address-book global address boss 198.51.100.7/32\n"
        + policy("p", source="boss", destination="boss")
        + policy("p", zones="trust dmz", source="boss", destination="boss")
    )
    pairs = [(PC, FAR), (PC, WEB), (LAB, WEB), (PC, "10.0.3.6"), (PC, "198.51.100.8")]
    assert [imported.passes(*pair) for pair in pairs] == [True, True, False, False, False]
    assert imported.explain("tcp", PC, f"{WEB}:80")["policy"] == "trust-dmz-p"
    assert set(imported.config["addresses"]) == {"boss", "trust-boss", "servers-boss"}


@pytest.mark.parametrize(
    ("value", "inside", "outside"),
    [
        ("range-address 10.0.1.5 to 10.0.1.9", "10.0.1.9", "10.0.1.10"),
        ("wildcard-address 10.0.0.5/255.255.0.255", LAB, "10.0.2.6"),
        ("10.0.1.77/24", PC, LAB),
        ("10.0.1.0/255.255.255.0", PC, LAB),
        ("2001:db8:1::/80", "2001:db8:1::5", "2001:db8:1:0:1::5"),
    ],
)
def test_forms_of_address_and_their_exclusion(srx, value, inside, outside):
    text = BRANCH + f"set security address-book global address a {value}\n"
    server = "2001:db8:f::9" if ":" in inside else FAR
    for more, expected in ("", [True, False]), ("match source-address-excluded", [False, True]):
        imported = srx(text + policy("p", source="a", more=more))
        assert [imported.passes(each, server) for each in (inside, outside)] == expected


def test_applications_terms_and_sets(srx):
    imported = srx(
        BRANCH
        + under(
            "applications",
            """application named protocol tcp destination-port ldap inactivity-timeout 99
            application two term a protocol udp destination-port 5000-5010 source-port 1-1023
            application two term b protocol 6 destination-port 8080
            application-set inner application two
            application-set outer application-set inner
            application-set outer application named
            application-set outer application junos-icmp-ping""",
        )
        + policy("p", application="outer")
    )
    assert [imported.passes(PC, FAR, port) for port in (389, 8080, 5000)] == [True, True, False]
    assert imported.passes(PC, FAR, 5010, protocol="udp", source_port=1023)
    assert not imported.passes(PC, FAR, 5010, protocol="udp")
    assert imported.explain("icmp", PC, FAR)["verdict"] == "forward"
    assert imported.config["services"]["named"]["timeout"] == 99


@pytest.mark.parametrize(
    "condition",
    [
        {"destination": "site"},
        {"application": "junos-ms-rpc-wmic"},
        {"application": "rpc"},
        {"more": "match dynamic-application junos:FACEBOOK-ACCESS"},
        {"more": "match source-identity staff"},
        {"destination": "mixed", "more": "match destination-address-excluded"},
    ],
    ids=str,
)
def test_a_condition_that_is_lost_never_opens_more(srx, condition):
    text = BRANCH + BOOK + "set applications application rpc protocol tcp uuid 1-2-3\n"
    permit = srx(text + policy("p", **condition))
    assert (permit.status, permit.passes(PC, "192.0.2.9", 135)) == (3, False)
    assert "left out" in permit.statement("then permit")["reason"]

    deny = srx(text + policy("p", "deny", source="pc", **condition) + OPEN)
    assert (deny.status, deny.passes(PC, "192.0.2.9", 135)) == (3, False)
    assert deny.passes(LAB, "192.0.2.9", 135)


def test_a_permit_keeps_those_of_its_addresses_that_are_known(srx):
    imported = srx(BRANCH + BOOK + policy("p", destination="mixed"))
    assert imported.status == 3
    assert [imported.passes(PC, each) for each in (FAR, "192.0.2.9")] == [True, False]


@pytest.mark.parametrize("demand", ["tunnel ipsec-vpn v", "application-services idp"])
def test_traffic_that_needed_more_than_a_permit_does_not_fall_through(srx, demand):
    imported = srx(BRANCH + BOOK + policy("p", f"permit {demand}", source="pc") + policy("rest"))
    assert (imported.status, imported.passes(PC, FAR), imported.passes(LAB, FAR)) == (
        3,
        False,
        True,
    )


@pytest.mark.parametrize("action", ["permit", "permit services-offload"])
def test_policies_go_express(srx, action):
    imported = srx(BRANCH + policy("p", action))
    assert imported.status == 0
    assert "both ways" in imported.explain("tcp", PC, f"{FAR}:80")["steps"][-1]["decision"]


def test_flow_options_and_gateways(srx):
    imported = srx(
        BRANCH
        + policy("loose", application="junos-ftp")
        + policy("strict", "permit tcp-options syn-check-required")
        + under(
            "security",
            """flow tcp-session no-syn-check
            flow tcp-mss all-tcp mss 1350
            alg tftp disable""",
        )
    )
    assert [each.get("relax") for each in imported.config["policies"]] == [["syn"], None]
    assert imported.config["flow"]["tcp-mss"] == 1350
    gateway = [
        any(step["step"] == "gateway" for step in imported.explain(*flow)["steps"])
        for flow in (("tcp", PC, f"{FAR}:21"), ("udp", PC, f"{FAR}:69"))
    ]
    assert gateway == [True, False]


@pytest.mark.parametrize(
    ("moment", "runs"),
    [
        ("2027-03-01T07:00:00Z", True),
        ("2027-03-01T06:59:00Z", False),
        ("2027-03-01T16:00:00Z", False),
        ("2027-03-06T22:00:00Z", True),
        ("2027-03-07T10:00:00Z", False),
        ("2027-02-26T10:00:00Z", False),
        ("2027-04-02T10:00:00Z", False),
    ],
)
def test_schedulers(srx, moment, runs):
    imported = srx(
        BRANCH
        + "set system time-zone Europe/Berlin\n"
        + under(
            "schedulers scheduler work",
            """start-date 2027-03-01.00:00 stop-date 2027-04-01.00:00
            daily start-time 08:00:00 stop-time 17:00:00
            saturday all-day
            sunday exclude""",
        )
        + policy("p", more="scheduler-name work")
    )
    assert imported.passes(PC, FAR, 80, "--at", moment) == runs


def filtered(terms, unit="ge-0/0/1 unit 0", direction="input"):
    applied = f"set interfaces {unit} family inet filter {direction} f\n"
    return BRANCH + OPEN + applied + under("firewall family inet filter f term", terms)


def test_a_filter_binds_only_its_own_interface(srx):
    imported = srx(
        filtered(
            """boss from source-address 10.0.1.5/32
            boss then accept
            mail from protocol tcp destination-port smtp
            mail then discard
            rest then accept"""
        )
    )
    assert imported.status == 0
    assert [imported.passes(each, FAR, 25) for each in (PC, "10.0.1.6", LAB)] == [True, False, True]
    assert imported.passes("10.0.1.6", FAR, 80)


def test_a_filter_ends_with_a_discard_and_also_meets_replies(srx):
    terms = "web from protocol tcp destination-port 80\nweb then accept\n"
    imported = srx(filtered(terms))
    assert [imported.passes(PC, FAR, port) for port in (80, 22)] == [True, False]
    assert not imported.passes(FAR, PC, 22)
    imported = srx(filtered(terms + "back from tcp-established\nback then accept"))
    assert (imported.passes(FAR, PC, 22), imported.passes(PC, FAR, 22)) == (True, False)


def test_a_filter_sees_the_ports_from_before_nat(srx):
    imported = srx(
        filtered("a from destination-port 2222\na then discard\nb then accept", "ge-0/0/0 unit 0")
        + under(
            "security nat destination",
            """pool ssh address 10.0.3.5/32 port 22
            rule-set in from zone untrust
            rule-set in rule r match destination-address 203.0.113.9/32 destination-port 2222
            rule-set in rule r then destination-nat pool ssh""",
        )
    )
    assert (imported.status, imported.passes(FAR, "203.0.113.9", 2222)) == (3, False)


def test_the_loopbacks_filter_guards_the_firewall(srx):
    imported = srx(
        filtered("boss from source-prefix-list bosses\nboss then accept", "lo0 unit 0")
        + "set policy-options prefix-list bosses 10.0.1.5/32\n"
        + "set security zones security-zone trust host-inbound-traffic system-services ping\n"
    )
    verdicts = [imported.explain("icmp", each, "10.0.1.1")["verdict"] for each in (PC, LAB)]
    assert verdicts == ["host", "drop"]
    assert imported.passes(LAB, FAR)


@pytest.mark.parametrize("seed", range(6))
def test_random_filters_pass_just_the_sessions_that_pass_both_ways(srx, seed):
    chance = random.Random(seed)
    hosts, ports = [PC, "10.0.1.6", FAR, "198.51.100.8"], [22, 53, 80]
    kinds = {"source-address": hosts, "destination-address": hosts, "address": hosts}
    kinds |= {"source-port": ports, "destination-port": ports, "protocol": ["tcp", "udp"]}
    terms = [
        ({key: chance.sample(kinds[key], 1) for key in chance.sample(list(kinds), 2)}, action)
        for action in chance.choices(["accept", "discard"], k=8)
    ] + [({}, "accept")] * (seed % 2)

    def accepts(protocol, source, source_port, destination, port):
        packet = {"source-address": {source}, "destination-address": {destination}}
        packet |= {"address": {source, destination}, "protocol": {protocol}}
        packet |= {"source-port": {source_port}, "destination-port": {port}}
        fitting = (do for on, do in terms if all(packet[key] & set(on[key]) for key in on))
        return next(fitting, "discard") == "accept"

    lines = [
        line
        for n, (on, do) in enumerate(terms)
        for line in [f"t{n} from {key} {on[key][0]}" for key in on] + [f"t{n} then {do}"]
    ]
    imported = srx(filtered("\n".join(lines)))
    for _ in range(12):
        protocol = chance.choice(["tcp", "udp"])
        near, far = chance.choice(hosts[:2]), chance.choice(hosts[2:])
        here, there = chance.choices(ports, k=2)
        expected = accepts(protocol, near, here, far, there)
        assert imported.passes(near, far, there, protocol=protocol, source_port=here) == expected
        assert imported.passes(far, near, here, protocol=protocol, source_port=there) == expected


@pytest.mark.parametrize("then", ["log discard", "count c syslog reject", "discard log"])
def test_an_action_counts_wherever_it_stands_on_its_line(srx, then):
    terms = f"a from tcp-initial destination-port 25\na then {then}\nb then accept"
    imported = srx(filtered(terms) + policy("p", more="then log session-init session-close"))
    assert imported.status == 0
    assert [imported.passes(PC, FAR, port) for port in (25, 80)] == [False, True]


MAIL = under("firewall filter g term", "mail from destination-port 25\nmail then discard")


def test_a_term_can_stand_for_another_filter(srx):
    imported = srx(filtered("a filter g\nb then accept") + MAIL)
    assert imported.status == 0
    assert [imported.passes(PC, FAR, port) for port in (25, 80)] == [False, True]


def test_a_later_filter_replaces_the_one_before(srx):
    again = "set interfaces ge-0/0/1 unit 0 family inet filter input g\n"
    assert not srx(filtered("a then accept") + MAIL + again).passes(PC, FAR, 25)


@pytest.mark.parametrize(
    "source", ["source-prefix-list peers except", "source-address 10.0.0.9/255.255.0.255"]
)
def test_a_term_whose_addresses_are_not_known_accepts_nothing(srx, source):
    peers = 'set policy-options prefix-list peers apply-path "system ntp server <*>"\n'
    imported = srx(filtered(f"a from {source}\na then accept") + peers)
    assert (imported.status, imported.passes(PC, FAR)) == (3, False)


@pytest.mark.parametrize("term", ["", "term t1"])
def test_an_amended_predefined_application_keeps_its_port(srx, term):
    amended = f"set applications application junos-ssh {term} protocol tcp inactivity-timeout 99\n"
    imported = srx(BRANCH + amended + policy("p", application="junos-ssh"))
    assert [imported.passes(PC, FAR, port) for port in (22, 23)] == [True, False]


def test_an_application_without_a_protocol_matters_only_where_it_is_used(srx):
    text = BRANCH + "set applications application half destination-port 80\n"
    assert srx(text).status == 0
    imported = srx(text + policy("p", application="half"))
    assert (imported.status, imported.passes(PC, FAR)) == (3, False)


def test_an_excluded_day_is_not_opened_by_dates(srx):
    plan = "start-date 2027-03-01.00:00 stop-date 2027-04-01.00:00; sunday exclude;"
    imported = srx(
        BRANCH + policy("p", more="scheduler-name s") + f"schedulers {{ scheduler s {{ {plan} }} }}"
    )
    assert not imported.passes(PC, FAR, 80, "--at", "2027-03-07T10:00:00Z")


def test_a_scheduler_in_an_unknown_time_zone_permits_nothing(srx):
    imported = srx(
        BRANCH
        + "set system time-zone GMT+1\n"
        + "set schedulers scheduler s daily start-time 08:00:00 stop-time 17:00:00\n"
        + policy("p", more="scheduler-name s")
    )
    assert imported.status == 3
    assert not imported.passes(PC, FAR, 80, "--at", "2027-03-01T08:30:00Z")
