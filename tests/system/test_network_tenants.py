"""Two tenants with identical addresses: nothing of one reaches the other. See lab/tenants.py."""

import contextlib
import copy
import json
import re
import socket

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import ARP, Dot1Q, Ether

from benchmark.__main__ import main
from daemons import FORBIDDEN, INVALID_PARAMS
from lab.network import LAN
from lab.programs import output_of
from lab.tenants import ACME, BETA, FAR, NEAR, TENANTS, User, tenants_config
from lab.waiting import wait_until
from lab.wire import Wire

PACKET = {"protocol": "udp", "source": NEAR, "destination": FAR, "destination-port": 69}
NEW_POLICY = {"name": "new", "action": "deny"}
# Every method that is open to tenants, with parameters that make it tell the most.
OPEN = {
    "bandwidth.list": {},
    "capture.read": {"capture": 1},
    "capture.start": {"interface": "nowhere"},
    "capture.stop": {"capture": 1},
    "config.commit": {"config": {}, "preview": True},
    "config.confirm": {},
    "config.delete": {"path": "policies", "preview": True},
    "config.diff": {},
    "config.get": {},
    "config.history": {},
    "config.insert": {"path": "policies", "value": NEW_POLICY, "before": "out", "preview": True},
    "config.move": {"path": "policies/out", "after": "out", "preview": True},
    "config.rollback": {"to": 1, "preview": True},
    "config.schema": {},
    "config.set": {"path": "policies/out/service", "value": "udp/1", "preview": True},
    "drops.list": {},
    "drops.recent": {},
    "gateways.list": {},
    "host.get": {},
    "interfaces.list": {},
    "neighbors.list": {},
    "packet.explain": PACKET,
    "policies.list": {},
    "policies.shadowed": {},
    "pools.list": {},
    "routes.list": {},
    "rpc.discover": {},
    "schedules.list": {},
    "screens.list": {},
    "sessions.clear": {"destination-port": 1},
    "sessions.list": {},
    "sessions.top": {"by": "policy"},
    "stations.list": {},
    "status.get": {},
    "tenants.list": {},
}
FAILING = {"capture.read", "capture.start", "capture.stop", "config.confirm"}
NOT_ACMES = re.compile(r"beta|only-firewall|trust|inside|outside\b|outbound|acme/|tenants[./]")
RULE = (
    'alert udp any any -> any any (msg:"once"; content:"only-"; '
    "threshold:type limit,track by_src,count 1,seconds 600; sid:1;)\n"
)


def add_late_policy(config, name, interface):
    """It has a schedule and a rate, and an earlier policy covers it."""
    config["schedules"] = {name: {"time-zone": "UTC", "weekly": [{"start": "22:00"}]}}
    config["interfaces"][interface]["bandwidth"] = "1G"
    late = {"name": f"{name}-late", "schedule": name, "bandwidth": {"to-server": {"maximum": "1M"}}}
    config["policies"].append(config["policies"][0] | late)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    rules = tmp_path_factory.mktemp("rules") / "once.rules"
    rules.write_text(RULE)
    config = tenants_config(metrics={"port": 9100}, ips={"rules": [str(rules)]})
    add_late_policy(config, "only-firewall", "outside")
    for tenant in TENANTS:
        own = config["tenants"][tenant.name]["config"]
        add_late_policy(own, tenant.mark, "far")
        own["policies"][0]["ips"] = {"mode": "alert"}
    return config


@pytest.fixture
def trunk(network, firewall):
    firewall.ask("clear", "sessions", "--all")
    with contextlib.closing(Wire(network.client)) as wire:
        yield wire


def carry(trunk, frame):
    """The VLAN and payload of the next datagram to leave the firewall."""
    trunk.send(frame)
    arrived = trunk.receive(UDP)
    return arrived.vlan, bytes(arrived[UDP].payload)


def admin(firewall, tenant):
    return User(firewall, tenant.admins)


@pytest.fixture
def busy(network, firewall, trunk):
    """Each tenant has two sessions, an expected connection, a drop and a station."""
    firewall.ask("feed", "add", "only-firewall", NEAR)
    with contextlib.closing(Wire(network.backend)) as bridged:
        for tenant in TENANTS:
            carry(trunk, tenant.frame("near", NEAR, FAR, 5000))
            tftp = tenant.frame("near", NEAR, FAR, 69)
            tftp[UDP].load = b"\0\1file\0octet\0"
            carry(trunk, tftp)
            with firewall.dropping("policy-deny"):
                trunk.send(tenant.frame("near", NEAR, FAR, 7))
            header = Ether(src=LAN.host_mac, dst="ff:ff:ff:ff:ff:ff")
            asking = ARP(hwsrc=LAN.host_mac, psrc=NEAR, pdst=FAR)
            bridged.send(header / Dot1Q(vlan=tenant.vlan("left")) / asking)
    wait_until(lambda: len(firewall.ask("show", "stations")["stations"]) == 2, "stations")


def test_packets_and_sessions_stay_in_their_tenant(firewall, trunk):
    for _ in range(3):
        assert carry(trunk, ACME.frame("near", NEAR, FAR, 5000)) == (12, b"only-acme")
    with firewall.dropping("policy-deny"):
        trunk.send(BETA.frame("far", FAR, NEAR, 4000, source_port=5000))
    assert carry(trunk, BETA.frame("near", NEAR, FAR, 5000)) == (22, b"only-beta")
    for tenant in TENANTS:
        reply = tenant.frame("far", FAR, NEAR, 4000, source_port=5000)
        assert carry(trunk, reply) == (tenant.vlan("near"), tenant.mark.encode())

    [own] = admin(firewall, ACME).ask("show", "sessions")["sessions"]
    assert (own["policy"], own["from-zone"], own["to-interface"]) == ("out", "near", "far")
    assert own["to-server"]["packets"] == 3
    [other] = firewall.ask("show", "sessions", "--zone", "beta/near")["sessions"]
    assert (other["policy"], other["from-interface"]) == ("beta/out", "beta/near")
    assert firewall.ask("show", "sessions", "--zone", "near")["sessions"] == []

    for words in (("--id", other["id"]), ("--zone", "beta/near")):
        assert admin(firewall, ACME).ask("clear", "sessions", *words)["ended"] == 0
    assert admin(firewall, ACME).ask("clear", "sessions", "--all")["ended"] == 1
    assert [one["id"] for one in firewall.ask("show", "sessions")["sessions"]] == [other["id"]]
    assert firewall.command("clear", "sessions", "--tenant", "beta").returncode == 2
    assert firewall.ask("clear", "sessions", "--all", "--tenant", "acme")["ended"] == 0
    assert firewall.ask("clear", "sessions", "--all", "--tenant", "beta")["ended"] == 1


@pytest.mark.usefixtures("busy")
def test_every_method_is_refused_or_tells_only_of_the_tenant(firewall):
    user = admin(firewall, ACME)
    everything = User(firewall, ACME.admins).answer("rpc.discover")["result"]["methods"]
    assert {method["name"] for method in everything} == set(OPEN)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(firewall.state_dir / "control.sock"))
        connection.sendall(b'{"jsonrpc": "2.0", "id": 1, "method": "rpc.discover"}\n')
        with connection.makefile() as lines:
            methods = json.loads(lines.readline())["result"]["methods"]
    names = [method["name"] for method in methods]
    assert set(names) > set(OPEN)

    calls = [(name, OPEN.get(name, {})) for name in names]
    for name, answer in zip(names, user.answers(calls), strict=True):
        if name not in OPEN:
            assert answer["error"]["code"] == FORBIDDEN, name
            continue
        assert ("error" in answer) == (name in FAILING), (name, answer)
        if name not in ("config.schema", "rpc.discover", "drops.list"):
            assert not NOT_ACMES.search(json.dumps(answer)), (name, answer)

    for caller, tenant in ((user, "beta"), (user, "nobody"), (User(firewall), "acme")):
        answers = caller.answers([(name, params | {"tenant": tenant}) for name, params in calls])
        assert {answer["error"]["code"] for answer in answers} == {FORBIDDEN}

    answers = User(firewall, ACME.readers).answers(calls)
    for method, answer in zip(methods, answers, strict=True):
        may = method["name"] in OPEN and method["x-access"] == "reader"
        assert "result" in answer if may else answer["error"]["code"] == FORBIDDEN, answer


@pytest.mark.usefixtures("busy")
def test_a_preview_counts_the_tenants_sessions_and_rules(firewall):
    policies = [NEW_POLICY, NEW_POLICY | {"name": "hidden"}]
    preview = admin(firewall, ACME).ask("set", "policies", json.dumps(policies), "--preview")
    assert preview["ended"]["count"] == 2
    assert {session["new-policy"] for session in preview["ended"]["sessions"]} == {"new"}
    assert preview["shadowed"] == [{"list": "policies", "rule": "hidden", "covered-by": "new"}]


@pytest.mark.usefixtures("busy")
@pytest.mark.parametrize(
    ("words", "key", "count"),
    [
        ("sessions", "sessions", 2),
        ("sessions --by policy", "talkers", 2),
        ("policies", "policies", 4),
        ("schedules", "schedules", 1),
        ("bandwidth", "interfaces", 5),
        ("bandwidth", "policies", 1),
        ("nat", "pools", 1),
        ("screens", "screens", 1),
        ("gateways", "expected", 1),
        ("interfaces", "interfaces", 6),
        ("routes", "routers", 2),
        ("stations", "stations", 1),
        ("tenants", "tenants", 1),
    ],
)
def test_a_listing_has_what_is_the_tenants(firewall, words, key, count):
    words = ("show", *words.split())
    assert len(User(firewall, BETA.readers).ask(*words)[key]) == count
    assert len(firewall.ask(*words, "--tenant", "beta")[key]) == count
    assert len(firewall.ask(*words)[key]) >= 2 * count
    assert "acme" not in output_of(User(firewall, BETA.readers).command(*words))


def test_the_shadowed_policies_are_the_tenants(firewall):
    shadowed = admin(firewall, ACME).answer("policies.shadowed")["result"]["shadowed"]
    assert shadowed == [{"list": "policies", "rule": "only-acme-late", "covered-by": "out"}]


def test_neighbours_drops_and_counters_are_the_tenants(network, firewall, trunk):
    acme, beta = admin(firewall, ACME), admin(firewall, BETA)
    known = {one["address"] for one in acme.ask("show", "neighbors")["neighbors"]}
    assert known & {ACME.hidden, BETA.hidden} == {ACME.hidden}

    dying = BETA.frame("near", NEAR, FAR, 5000)
    dying[IP].ttl = 1
    with firewall.dropping("ttl-expired"):
        trunk.send(dying)
    for user, count in ((acme, 0), (beta, 1)):
        assert len(user.ask("show", "drops", "--reason", "ttl-expired")["drops"]) == count
        drops = {drop["reason"]: drop["packets"] for drop in user.ask("show", "drops")["drops"]}
        assert drops["ttl-expired"] == count
        assert user.ask("status")["packets"]["dropped"] == sum(drops.values())
    assert "0 active of 100" in output_of(acme.command("status"))
    assert acme.ask("top", "--count", 1)["sessions"]["max"] == 100

    with network.chassis.socket() as scrape:
        network.chassis.ip("link set lo up")
        scrape.connect(("127.0.0.1", 9100))
        scrape.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        with scrape.makefile() as lines:
            page = lines.read()
    assert 'turnpike_tenant_drops_total{tenant="beta",reason="ttl-expired"} 1\n' in page
    assert 'turnpike_tenant_drops_total{tenant="acme",reason="ttl-expired"}' not in page
    assert 'turnpike_tenant_sessions_limit{tenant="acme"} 100\n' in page


@pytest.mark.usefixtures("trunk")
def test_explain_hides_the_firewalls_feeds(firewall):
    firewall.ask("feed", "add", "only-firewall", NEAR)
    words = ("explain", "udp", NEAR, f"{FAR}:5000")
    whole = firewall.ask(*words, "--interface", "acme/near")
    assert whole["policy"] == "acme/out"
    assert "only-firewall" in json.dumps(whole)
    own = admin(firewall, ACME).ask(*words)
    assert (own["verdict"], own["policy"]) == ("forward", "out")
    assert not NOT_ACMES.search(json.dumps(own))
    for interface in ("inside", "beta/near", "acme/near"):
        refusal = admin(firewall, ACME).refusal("packet.explain", **PACKET, interface=interface)
        assert refusal == INVALID_PARAMS


def test_a_capture_has_only_the_tenants_frames(firewall, trunk):
    acme = admin(firewall, ACME)
    number = acme.answer("capture.start", filter="udp")["result"]["capture"]
    for tenant in (BETA, ACME):
        carry(trunk, tenant.frame("near", NEAR, FAR, 5000))
    read, stolen = ("capture.read", {"capture": number}), ("capture.stop", {"capture": number})
    assert all("error" in answer for answer in admin(firewall, BETA).answers([read, stolen]))
    packets = acme.answers([read])[0]["result"]["packets"]
    assert [(one["interface"], one["direction"]) for one in packets] == [
        ("near", "in"),
        ("far", "out"),
    ]
    assert all(one["data"].endswith(b"only-acme".hex()) for one in packets)
    output_of(firewall.command("capture", "--duration", "1s", "--out", firewall.folder / "pcap"))
    assert "error" in acme.answers([read])[0]


def test_each_log_has_its_tenants_lines_for_its_groups(firewall, trunk):
    def path(tenant):
        return firewall.state_dir / "tenants" / tenant.name / "events.jsonl"

    def events(tenant, group):
        lines = User(firewall, group).run("cat", path(tenant)).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def has_own(tenant):
        ports = {event.get("src_port") for event in events(tenant, tenant.readers)}
        return 4100 + tenant.number in ports

    for tenant in TENANTS:
        carry(trunk, tenant.frame("near", NEAR, FAR, 5000, source_port=4100 + tenant.number))
    wait_until(lambda: all(map(has_own, TENANTS)), "both logs")
    for tenant, other in (TENANTS, reversed(TENANTS)):
        own = events(tenant, tenant.admins)
        assert {event["turnpike"]["tenant"] for event in own} == {tenant.name}
        assert 4100 + other.number not in {event.get("src_port") for event in own}
        # The rule alerts once for each source address, and both tenants have the same.
        alerts = [event["src_ip"] for event in own if event["event_type"] == "alert"]
        assert alerts.count(NEAR) == 1
        refused = User(firewall, other.admins, other.readers).run("cat", path(tenant))
        assert "Permission denied" in refused.stderr

    elsewhere = firewall.folder / "acme.jsonl"
    firewall.ask("set", "tenants/acme/event-log", elsewhere)
    carry(trunk, ACME.frame("near", NEAR, FAR, 5000, source_port=4109))
    wait_until(lambda: "4109" in admin(firewall, ACME).run("cat", elsewhere).stdout, "the move")
    firewall.ask("delete", "tenants/acme/reader-group")
    wait_until(lambda: User(firewall, ACME.readers).run("cat", elsewhere).returncode, "no rights")
    firewall.ask("commit", firewall.config_file)


def test_traffic_over_a_link_needs_both_tenants_policies(firewall, trunk):
    acme, beta = admin(firewall, ACME), admin(firewall, BETA)
    frame = ACME.frame("far", ACME.hidden, BETA.hidden, 6000)
    permit = {"name": "across", "service": ["udp/6000"], "action": "permit"}

    def see_denial_by(user):
        def denials():
            return user.ask("show", "tenants")["tenants"][0]["drops"].get("policy-deny", 0)

        before = denials()
        trunk.send(frame)
        wait_until(lambda: denials() > before, "a denial")

    beta.ask("insert", "policies", json.dumps(permit))
    see_denial_by(acme)
    beta.ask("rollback")
    acme.ask("insert", "policies", json.dumps(permit))
    see_denial_by(beta)
    beta.ask("insert", "policies", json.dumps(permit))

    number = acme.answer("capture.start", filter="udp")["result"]["capture"]
    assert carry(trunk, frame) == (BETA.vlan("far"), b"only-acme")
    read, _ = acme.answers([(f"capture.{verb}", {"capture": number}) for verb in ("read", "stop")])
    seen = [(one["interface"], one["direction"]) for one in read["result"]["packets"]]
    assert seen == [("far", "in"), ("peer", "out")]

    reply = BETA.frame("far", BETA.hidden, ACME.hidden, 4000, source_port=6000)
    assert carry(trunk, reply) == (ACME.vlan("far"), b"only-beta")
    sessions = firewall.ask("show", "sessions")["sessions"]
    assert sorted(session["policy"] for session in sessions) == ["acme/across", "beta/across"]
    firewall.ask("commit", firewall.config_file)


def test_a_vlan_that_changes_hands_brings_no_dropped_packets_along(firewall, config, trunk):
    with firewall.dropping("policy-deny"):
        trunk.send(ACME.frame("near", NEAR, FAR, 4321))
    swapped = copy.deepcopy(config)
    acme, beta = swapped["tenants"].values()
    for key in ("ports", "config"):
        acme[key], beta[key] = beta[key], acme[key]
    file = firewall.folder / "swapped.json"
    file.write_text(json.dumps(swapped))

    def ports(tenant):
        drops = admin(firewall, tenant).ask("show", "drops", "--recent")["drops"]
        return {drop.get("destination-port") for drop in drops}

    assert 4321 in ports(ACME)
    firewall.ask("commit", file)
    assert 4321 not in ports(BETA)
    firewall.ask("commit", firewall.config_file)


@pytest.mark.usefixtures("root")
def test_250_tenants_on_1000_vlans_each_forward(tmp_path):
    assert main(["network-tenants", "--quick", "--out", str(tmp_path)]) == 0
    [topic] = json.loads((tmp_path / "results.json").read_text())["topics"].values()
    [table] = topic["tables"]
    figures = {row["label"]: row["figures"]["Turnpike"]["value"] for row in table["rows"]}
    assert figures["VLANs that forward"] == 1000
    assert figures["Tenants that count their own sessions"] == 250
