"""`turnpike import junos`: the language, the report and the limits."""

import codecs

import pytest

from lab.junos import BRANCH, FAR, LAB, OPEN, PC, policy
from lab.programs import TURNPIKE, run

BRACES = """\
## Last commit: 2027-01-04 10:00:00 UTC by admin
version 21.4R3;
system { root-authentication { encrypted-password "$6$hidden"; ## SECRET-DATA
} ntp { server 192.0.2.1; } }
interfaces {
    ge-0/0/0 { unit 0 { family inet { address 203.0.113.2/24; } } }
    /* The office; { not a brace */
    ge-0/0/1 { description "Büro; # \\"one\\""; unit 0 { family inet { address 10.0.1.1/24; } } }
}
routing-options { static { route 0.0.0.0/0 next-hop 203.0.113.1; } }
security {
    policies {
        from-zone trust to-zone untrust {
            inactive: policy all {
                match { source-address any; destination-address any; application any; }
                then { permit; }
            }
            policy "the web" {
                match {
                    source-address any;
                    destination-address any;
                    application [ junos-http junos-https ];
                }
                then { permit; }
            }
        }
    }
    zones {
        security-zone trust { interfaces { ge-0/0/1.0; } }
        security-zone untrust { interfaces { ge-0/0/0.0; } }
    }
}
"""
PROMPT = "admin@srx> show configuration"
SAVED = {
    "plain": BRACES.encode(),
    "windows": codecs.BOM_UTF8 + BRACES.replace("\n", "\r\n").encode(),
    "tags apart": BRACES.replace("inactive: ", "inactive:\n").encode(),
    "utf-16": BRACES.encode("utf-16"),
    "terminal": f"Keep out!\n\n{PROMPT}\n{BRACES}\n{{primary:node0}}\nadmin@srx> ".encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_braces_as_people_save_them(srx, form):
    imported = srx(SAVED[form])
    assert imported.status == 0
    assert [imported.passes(PC, FAR, port) for port in (80, 443, 22)] == [True, True, False]
    assert imported.config["ports"]["ge-0-0-1"]["description"] == 'Büro; # "one"'


def test_a_typed_script(srx):
    imported = srx(
        BRANCH
        + policy("wide", application="[ junos-ssh junos-http junos-smtp ]")
        + policy("mail", application="junos-imap")
        + policy("lab", "deny", source="lab")
        + """
configure
edit security policies from-zone trust to-zone untrust
delete policy wide match application junos-ssh
deactivate policy mail
insert policy lab before policy wide
top
set security address-book global address lab 10.0.2.0/24
commit and-quit
"""
    )
    assert [imported.passes(PC, FAR, port) for port in (80, 22, 143)] == [True, False, False]
    assert not imported.passes(LAB, FAR)
    assert imported.statement("mail then permit")["reason"] == "it is inactive"


def test_groups_fill_in_and_yield_to_what_is_written(srx):
    pair = "security policies from-zone <*> to-zone <unt*> policy"
    imported = srx(
        BRANCH
        + policy("web", application="junos-http")
        + f"""
set groups logged {pair} <*> then log session-close
set groups logged {pair} last match source-address any destination-address any application any
set groups logged {pair} last then reject
set groups jumbo interfaces <ge-*> mtu 9014
set interfaces ge-0/0/1 mtu 1414
set interfaces ge-0/0/2 apply-groups-except jumbo
set apply-groups [ logged jumbo ]
"""
    )
    assert imported.status == 0
    assert imported.config["policies"][0]["log"] == ["close"]
    assert imported.explain("tcp", PC, f"{FAR}:22")["policy"] == "last"
    mtus = [imported.config["interfaces"][f"ge-0-0-{n}.0"].get("mtu") for n in range(3)]
    assert mtus == [9000, 1400, None]


def test_every_statement_is_accounted_for(srx):
    text = BRANCH + "set system ntp server 192.0.2.1\nset protocols ospf area 0 interface all\n"
    imported = srx(text + "set security novelty on\n")
    statements = imported.report["statements"]
    assert [each["line"] for each in statements] == list(range(2, 16))
    fates = [(each["status"], each["security"]) for each in statements[-4:]]
    assert fates == [
        ("translated", False),
        ("ignored", False),
        ("unsupported", False),
        ("unsupported", True),
    ]
    assert all(each["reason"] for each in statements[-3:])
    assert imported.status == 3

    lines = run(TURNPIKE, "import", "junos", imported.source).stderr.splitlines()
    assert lines[0] == "Not carried over, and it affects security:"
    assert lines[2] == "    line 15: security novelty on"
    assert "routes from ospf are missing until FRR is configured" in lines[5]


def test_secrets_and_escapes_stay_out_of_the_report(srx):
    imported = srx(BRACES + 'snmp { community hidden; } security { "\x1b[2Jodd" 1; }')
    result = run(TURNPIKE, "import", "junos", imported.source)
    assert "odd" in result.stderr
    assert "hidden" not in result.stdout + result.stderr
    assert "\x1b" not in result.stderr


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (BRANCH + policy("p", source="nobody"), 13, 'the address "nobody" is not defined'),
        (BRANCH + policy("p", application="x"), 15, 'the application "x" is not defined'),
        (BRANCH + policy("p", zones="trust moon"), 13, 'the zone "moon" is not defined'),
        (BRANCH + policy("p", more="scheduler-name s"), 17, 'the scheduler "s" is not defined'),
        ("set security address-book global address a 10.0.0.256", 1, "not an address"),
        ("set applications application-set a application-set a", 1, "holds itself"),
        ("security {\n zones {\n}\n", 1, "cut short"),
        ('system {\n host-name "srx;\n}\n', 2, "quot"),
        ("set system " + "word " * 70, 1, "64"),
        ("set system host-name " + "x" * 20000, 1, "16"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_an_error_names_its_line_and_gives_no_configuration(srx, text, line, cause):
    imported = srx(text)
    assert (imported.status, imported.config) == (1, None)
    assert imported.errors[0][0] == line
    assert cause in imported.errors[0][1]


@pytest.mark.parametrize("text", ["", "Dear colleague,\nhere it is.\n", '{"version": 1}'])
def test_other_files_are_refused(srx, text):
    imported = srx(text)
    assert (imported.status, imported.config) == (1, None)


def test_ports_get_devices_or_taps(srx):
    ports = srx(BRANCH, "--port", "ge-0/0/0=0000:3b:00.0", "--port=ge-0/0/2=net_null0").config[
        "ports"
    ]
    devices = [port["device"] for port in ports.values()]
    assert devices[:3] == ["0000:3b:00.0", "net_tap0,iface=ge-0-0-1", "net_null0"]
    assert "ge-0/0/9" in srx(BRANCH, "--port", "ge-0/0/9=net_null0").errors[0][1]


def test_names_are_mended_and_reported(srx):
    names = ["10.0.1.0/25", "10.0.1.0-25", "10.0.1.200", "é" * 40]
    values = ["10.0.1.0/25", "10.0.2.0/25", "10.0.1.201", "10.0.2.201"]
    book = "set security address-book global address"
    imported = srx(
        BRANCH
        + "".join(f"{book} {name} {value}\n" for name, value in zip(names, values, strict=True))
        + policy("default-policy", source=f"[ {names[0]} {names[2]} {names[3]} ]")
    )
    sources = (PC, LAB, "10.0.1.200", "10.0.1.201", "10.0.2.201")
    assert [imported.passes(each, FAR) for each in sources] == [True, False, False, True, True]
    assert all(f'"{name}" is now' in imported.remarks("names") for name in names)


def test_twenty_thousand_policies(srx):
    book = "set security address-book global address"
    text = "".join(
        f"{book} h{n} 100.64.{n // 250}.{n % 250}\n" + policy(f"p{n}", "deny", destination=f"h{n}")
        for n in range(20000)
    )
    imported = srx(BRANCH + OPEN + text)
    assert imported.explain("tcp", PC, "100.64.79.249:80")["policy"] == "p19999"


def test_a_tag_holds_for_all_of_a_term_on_one_line(srx):
    imported = srx(
        BRANCH
        + policy("p", application="two")
        + """applications { application two {
            term a protocol tcp destination-port 80;
            inactive: term b protocol tcp destination-port 22;
        } }"""
    )
    assert [imported.passes(PC, FAR, port) for port in (80, 22, 23)] == [True, False, False]


@pytest.mark.parametrize("verb", ["deactivate", "delete"])
def test_what_stands_alone_outlasts_its_options(srx, verb):
    options = [
        "security policies from-zone trust to-zone lab policy p then permit application-services",
        "security zones security-zone lab interfaces ge-0/0/4.0 host-inbound-traffic",
        "security zones security-zone spare tcp-rst",
        "interfaces ge-0/0/4 unit 0 family inet address 10.0.4.1/24 primary",
    ]
    imported = srx(
        BRANCH
        + policy("p", "permit application-services idp", "trust lab")
        + policy("q", zones="trust spare")
        + "".join(f"set {each}\n{verb} {each}\n" for each in options)
    )
    assert (imported.status, imported.passes(PC, "10.0.4.5")) == (0, True)


@pytest.mark.parametrize("show", ["show | display set | no-more", "run show conf | display set"])
def test_set_lines_that_are_shown_start_at_the_top(srx, show):
    imported = srx(f"[edit security]\nadmin@srx# {show}\n{BRANCH}{policy('p')}")
    assert (imported.status, imported.passes(PC, FAR)) == (0, True)


@pytest.mark.parametrize(
    "statement",
    [
        "snmp trap-group hidden targets 192.0.2.1",
        "snmp v3 snmp-community one community-name hidden",
        'system archival configuration archive-sites "ftp://me:hidden@192.0.2.1/"',
        'security certificates local one "-----BEGIN RSA PRIVATE KEY-----\\nhidden"',
        "security pki ca-profile one enrollment challenge-password hidden",
        "access profile one client two chap-secret hidden",
        "security macsec connectivity-association one pre-shared-key cak hidden",
    ],
)
def test_secrets_of_every_kind_stay_out_of_the_report(srx, statement):
    *blocks, last = statement.split(" ", 3)
    for text in f"set {statement}", " { ".join([*blocks, last]) + "; } } }":
        imported = srx(BRANCH + text)
        assert imported.config
        assert "hidden" not in str(imported.report)


def test_zones_times_policies_count_towards_the_limit(srx):
    units = "".join(
        f"set interfaces ge-0/0/4 unit {n} family inet rpf-check\n"
        f"set security zones security-zone dmz interfaces ge-0/0/4.{n}\n"
        for n in range(4000)
    )
    policies = "".join(policy(f"p{n}", zones="dmz dmz") for n in range(4000))
    assert "written out" in srx(BRANCH + units + policies).errors[0][1]
