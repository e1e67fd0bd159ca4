"""IKE against a stock strongSwan. Nothing asserts how long anything takes.

The tests share one Turnpike. Each commits the tunnels that it needs, and gets fresh peers.
"""

import base64
import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from benchmark.failover import crowd
from benchmark.tunnels import iperf, sites
from benchmark.tunnels import lab as labs
from benchmark.tunnels.certificates import Authority
from benchmark.tunnels.sites import HOME, KEY, LYON, PORTO, SHARED_KEY, certified, selector
from lab.programs import is_running, output_of, run
from lab.tunnels import GIVING_UP, lab_on_this_machine, wait_for_traffic
from lab.waiting import wait_until

CONNECTIONS = 5
REKEYS = 10
QUICK_TO_REPEAT = {"retransmit_timeout": 0.5, "retransmit_base": 1.2, "retransmit_tries": 15}
# In UDP, four zero bytes tell IKE from ESP.
DEAF_TO_IKE = """table inet deaf {
    counter unheard {}
    chain in {
        type filter hook input priority filter
        udp dport 4500 @th,64,32 0 counter name unheard drop
    }
}"""


class Hub:
    """Turnpike at home, and strongSwan in Lyon and, behind a NAT, in Porto."""

    def __init__(self, lab):
        self.lab = lab
        self.gateways = {
            site: lab.add_strongswan(site, QUICK_TO_REPEAT, behind_nat=site == PORTO)
            for site in (LYON, PORTO)
        }
        self.lyon, self.porto = (gateway.strongswan for gateway in self.gateways.values())
        self.member = lab.add_turnpike(HOME, sites.configuration(HOME, {}))
        self.turnpike = self.member.turnpike
        self.log = Path(self.turnpike.folder, labs.LOG)
        self.tunnels = {}

    def commit(self, *policies):
        configuration = sites.configuration(HOME, self.tunnels)
        configuration["policies"] += policies
        self.turnpike.commit(configuration)

    def load_lyon(self, credentials=SHARED_KEY, **theirs):
        self.lyon.load(sites.connection(LYON, HOME, **credentials.connection | theirs))

    def configure_lyon(self, credentials=SHARED_KEY, ours=None, tunnel=None, **theirs):
        """`ours` replaces keys of Turnpike's `ike`, and `theirs` those of strongSwan's end."""
        self.load_lyon(credentials, **theirs)
        ike = credentials.ike | (ours or {})
        self.tunnels[LYON] = sites.tunnel(HOME, LYON, ike) | (tunnel or {})
        self.commit()

    def connect_lyon(self, *credentials, **keys):
        self.configure_lyon(*credentials, **keys)
        self.wait_for_traffic()

    def connect_porto(self, credentials=SHARED_KEY, ours=None, tunnel=None, **theirs):
        ike = {"peer-id": PORTO.domain} | credentials.ike | (ours or {})
        self.tunnels[PORTO] = sites.tunnel(HOME, PORTO, ike) | {"peer": "any"} | (tunnel or {})
        self.commit()
        usual = {"local": labs.BEHIND_NAT, "local_id": PORTO.domain}
        self.porto.load(sites.connection(PORTO, HOME, **usual | credentials.connection | theirs))
        self.be_called_by(PORTO)

    def be_called_by(self, site):
        peer = self.gateways[site].strongswan

        def has_called():
            if not peer.associations():  # Turnpike may not have known the tunnel yet.
                peer.initiate(HOME.name)
            return peer.children()

        wait_until(has_called, f"{site.name} to bring its tunnel up")
        self.wait_for_traffic(site)

    def wait_for_traffic(self, site=LYON, version=4):
        wait_for_traffic(self.lab, HOME, site, version)

    def shown(self, site=LYON):
        return labs.shown(self.turnpike, site)

    def wait_for_reason(self, pattern):
        def is_given():
            return re.search(pattern, self.shown()["reason"] or "", re.IGNORECASE)

        wait_until(is_given, f"a reason with '{pattern}'", GIVING_UP)
        assert self.shown()["state"] == "down"
        self.check_that_nothing_leaves()

    def check_that_nothing_leaves(self):
        self.check_dropped(HOME, LYON.host(), "tunnel-down")

    def check_dropped(self, site, address, reason):
        before = self.turnpike.drops()[reason]

        def is_counted():
            assert not self.lab.answers(site, address)
            return self.turnpike.drops()[reason] > before

        wait_until(is_counted, f"a drop counted as {reason}")

    @contextlib.contextmanager
    def never_down(self):
        """Holds that connections to Lyon outlast the block, and always find a tunnel."""
        before = self.turnpike.drops()["tunnel-down"]
        with crowd.talking(self.lab, CONNECTIONS) as count_broken:
            yield
            assert count_broken() == 0
        assert self.turnpike.drops()["tunnel-down"] == before

    @contextlib.contextmanager
    def lyon_deaf_to_ike(self):
        """Yields what counts the messages that it has missed."""
        node = self.gateways[LYON].node
        labs.load_rules(node, DEAF_TO_IKE)
        try:
            yield lambda: labs.counted(node, "deaf", "unheard")
        finally:
            node.host.run("nft delete table inet deaf")

    def charon_pid(self):
        parents = ",".join(map(str, self.member.node.pids()))
        return int(output_of(run("pgrep", "--parent", parents, "charon")))

    def seen_in_the_clear(self):
        return sum(gateway.seen_in_the_clear() for gateway in self.gateways.values())

    def start_afresh(self):
        self.tunnels = {}
        self.commit()
        for peer in (self.lyon, self.porto):
            peer.stop()
            peer.start()


@pytest.fixture(scope="module")
def shared_hub(root):
    with lab_on_this_machine() as lab:
        yield Hub(lab)


@pytest.fixture
def hub(shared_hub):
    """Also holds, for every test, that nothing crashed or left in the clear."""
    hub = shared_hub
    dataplane, leaked = hub.turnpike.ask("status")["dataplane"]["pid"], hub.seen_in_the_clear()
    yield hub
    print(hub.turnpike.ask("show", "tunnels"))
    print(*(log.read_text()[-6000:] for log in (hub.log, hub.lyon.log, hub.porto.log)), sep="\n")
    hub.start_afresh()
    assert hub.seen_in_the_clear() == leaked
    assert is_running(dataplane)


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def certificates(authority):
    return certified(authority, HOME, LYON)


@pytest.fixture(params=["shared-key", "certificates"])
def credentials(request, certificates):
    return SHARED_KEY if request.param == "shared-key" else certificates


def ike_of(peer):
    """The SPIs by which the peer knows IKE's own SAs."""
    established = [one for one in peer.associations() if one["state"] == "ESTABLISHED"]
    return {one["initiator-spi"] for one in established}


def esp_of(peer):
    return {child["spi-in"] for child in peer.children()}


def wait_for_others(spis_of, peer, old):
    wait_until(lambda: (new := spis_of(peer)) and not new & old, "new keys", GIVING_UP)


def write_key(file, key):
    file.touch(0o600)
    file.write_text(f"{key}\n")


def test_turnpike_brings_a_tunnel_up(hub, credentials):
    hub.connect_lyon(credentials)
    [theirs], [child], shown = hub.lyon.associations(), hub.lyon.children(), hub.shown()
    assert theirs["version"] == "2"
    assert "initiator" not in theirs
    expected = {"state": "up", "reason": None, "keying": "ikev2", "encryption": "aes256-gcm"}
    assert {key: shown[key] for key in expected} == expected
    assert {sa["direction"]: sa["spi"] for sa in shown["associations"]} == {
        "outbound": int(child["spi-in"], 16),
        "inbound": int(child["spi-out"], 16),
    }


def test_the_peer_brings_a_tunnel_up(hub, credentials):
    hub.configure_lyon(credentials, {"initiate": False})
    hub.check_that_nothing_leaves()
    assert hub.lyon.associations() == []
    hub.be_called_by(LYON)
    assert [theirs.get("initiator") for theirs in hub.lyon.associations()] == ["yes"]


def test_ikev1(hub, credentials):
    suite = {"version": 1, "proposals": "aes256-sha256-modp2048"}
    child = {"esp_proposals": "aes256gcm16-modp2048"}
    hub.connect_lyon(credentials, {"version": 1}, ike=suite, child=child)
    assert hub.shown()["keying"] == "ikev1"
    assert [theirs["version"] for theirs in hub.lyon.associations()] == ["1"]


@pytest.mark.parametrize(
    ("encryption", "integrity", "proposal"),
    [
        ("aes128-gcm", None, "aes128gcm16"),
        ("chacha20-poly1305", None, "chacha20poly1305"),
        ("aes128-cbc", "sha256", "aes128-sha256"),
        ("aes192-cbc", "sha384", "aes192-sha384"),
        ("aes256-cbc", "sha512", "aes256-sha512"),
    ],
)
def test_ciphers(hub, encryption, integrity, proposal):
    hub.connect_lyon(
        tunnel={"encryption": encryption}, child={"esp_proposals": f"{proposal}-x25519"}
    )
    assert (hub.shown()["encryption"], hub.shown()["integrity"]) == (encryption, integrity)


@pytest.mark.parametrize("integrity", ["sha1", "md5"])
def test_an_old_peer_gets_legacy_algorithms_only_if_they_are_allowed(hub, integrity):
    proposal, suite = (
        f"3des-{integrity}-modp1024",
        {"encryption": "3des-cbc", "integrity": integrity},
    )
    theirs = {"ike": {"proposals": proposal}, "child": {"esp_proposals": proposal}}
    hub.configure_lyon(**theirs)
    hub.wait_for_reason("algorithm")
    allowed = suite | {"legacy-algorithms": True}
    hub.connect_lyon(ours=suite | {"groups": ["modp1024"]}, tunnel=allowed, **theirs)
    assert {key: hub.shown()[key] for key in suite} == suite


@pytest.mark.parametrize(("outer", "inner"), [(4, 6), (6, 4), (6, 6)])
def test_either_family_outside_and_inside(hub, outer, inner):
    hub.configure_lyon(
        tunnel={"peer": LYON.outer(outer), "selectors": [selector(HOME, LYON, inner)]},
        local=LYON.outer(outer),
        remote=HOME.outer(outer),
        local_prefixes=[LYON.prefix(inner)],
        remote_prefixes=[HOME.prefix(inner)],
    )
    hub.wait_for_traffic(version=inner)
    assert hub.shown()["peer"] == LYON.outer(outer)


def test_several_selectors(hub):
    hub.connect_lyon(
        tunnel={"selectors": [selector(HOME, LYON, version) for version in sites.VERSIONS]},
        local_prefixes=[LYON.prefix(version) for version in sites.VERSIONS],
        remote_prefixes=[HOME.prefix(version) for version in sites.VERSIONS],
    )
    hub.wait_for_traffic(version=6)


def test_the_peer_narrows_the_selectors(hub):
    wide = sites.tunnel(HOME, LYON, SHARED_KEY.ike)
    del wide["selectors"]
    narrow = f"{LYON.host(number=0)}/30"
    hub.load_lyon(local_prefixes=[narrow])
    hub.tunnels[LYON] = wide
    hub.commit()
    hub.wait_for_traffic()
    shown = hub.shown()
    agreed = [{"local": HOME.prefix(), "remote": narrow}]
    assert [sa["selectors"] for sa in shown["associations"]] == [agreed, agreed]
    hub.check_dropped(HOME, LYON.host(number=9), "tunnel-selector")


def test_a_peer_calls_in_through_a_nat(hub):
    hub.connect_porto()
    shown = hub.shown(PORTO)
    assert shown["peer"] == PORTO.outer()
    assert [sa["encapsulated"] for sa in shown["associations"]] == [True, True]
    assert [theirs["nat-local"] for theirs in hub.porto.associations()] == ["yes"]


def test_a_policy_holds_between_spokes(hub):
    def to_both(spoke, other):
        return {
            "tunnel": {"selectors": [selector(HOME, spoke), selector(other, spoke)]},
            "remote_prefixes": [HOME.prefix(), other.prefix()],
        }

    hub.connect_lyon(**to_both(LYON, PORTO))
    hub.connect_porto(**to_both(PORTO, LYON))
    hub.check_dropped(LYON, PORTO.host(), "policy-deny")
    spokes = {"from": ["branches"], "to": ["branches"], "source": [LYON.prefix()]}
    hub.commit({"name": "from-lyon", **spokes, "action": "permit"})
    wait_until(lambda: hub.lab.answers(LYON, PORTO.host()), "Lyon to reach Porto")
    hub.check_dropped(PORTO, LYON.host(), "policy-deny")


def test_iperf3_crosses_ten_rekeys_with_a_shared_key_and_with_certificates(hub, authority):
    """Both at once, as most of the time goes in waiting. IKE's own keys are renewed meanwhile."""
    short = {"key-lifetime": 2, "lifetime": 10}
    hub.connect_lyon(SHARED_KEY, short)
    hub.connect_porto(certified(authority, HOME, PORTO), short)
    before = hub.turnpike.drops()["tunnel-down"]
    with contextlib.ExitStack() as stack:
        counters = [
            stack.enter_context(
                iperf.streaming(hub.lab.hosts[site], hub.lab.client, HOME.host(), port)
            )
            for port, site in enumerate(hub.gateways, iperf.PORT)
        ]
        goals = {site: hub.shown(site)["rekeys"] + REKEYS for site in hub.gateways}
        wait_until(
            lambda: all(hub.shown(site)["rekeys"] >= goal for site, goal in goals.items()),
            "the rekeys",
            2 * GIVING_UP,
        )
        assert [count_broken() for count_broken in counters] == [0, 0]
    for peer in (hub.lyon, hub.porto):
        log = peer.log.read_text()
        assert log.count("inbound CHILD_SA") >= REKEYS
        assert log.count("established between") == 1
        assert "rekeyed between" in log
    assert hub.turnpike.drops()["tunnel-down"] == before


def test_the_peer_renews_the_keys_of_esp_and_of_ike(hub):
    hub.connect_lyon()
    with hub.never_down():
        for option, spis_of in (("--child", esp_of), ("--ike", ike_of), ("--child", esp_of)):
            old = spis_of(hub.lyon)
            hub.lyon.swanctl("--rekey", option, HOME.name)
            wait_for_others(spis_of, hub.lyon, old)
    wait_until(lambda: len(hub.shown()["associations"]) == 2, "the old SAs to go")


@pytest.mark.parametrize("deleted", ["child", "ike"])
def test_a_tunnel_survives_a_rekey_that_crosses_a_delete(hub, deleted):
    hub.connect_lyon(ours={"key-lifetime": 3, "dead-peer": 0})
    with crowd.talking(hub.lab, CONNECTIONS) as count_broken:
        with hub.lyon_deaf_to_ike() as count_unheard:
            wait_until(count_unheard, "Turnpike to ask for a rekey")
            old, unheard = esp_of(hub.lyon), count_unheard()
            hub.lyon.swanctl("--terminate", f"--{deleted}", HOME.name, "--timeout", "-1")
            wait_until(lambda: count_unheard() > unheard, "Turnpike to answer the delete")
        wait_for_others(esp_of, hub.lyon, old)
        assert count_broken() == 0


def test_a_wrong_key_is_named_and_can_be_mended(hub):
    theirs = "not what Turnpike has"
    hub.configure_lyon(key=theirs)
    hub.wait_for_reason("key|authenticat")
    hub.connect_lyon(ours={"pre-shared-key": theirs}, key=theirs)


def test_a_revoked_certificate_is_named(hub, authority, certificates):
    revoked = authority.revocation_list(authority.identity(LYON.domain))
    hub.configure_lyon(certificates, {"revocation-lists": [str(revoked)]})
    hub.wait_for_reason("revoked")


def test_a_commit_with_a_new_revocation_list_cuts_off_only_whom_it_revokes(
    hub, authority, certificates
):
    def revoking(*spokes):
        revoked = authority.revocation_list(*(authority.identity(site.domain) for site in spokes))
        file.write_bytes(revoked.read_bytes())
        return {"revocation-lists": [str(file)]}

    file = authority.certificate.with_suffix(".crl")
    hub.connect_lyon(certificates, revoking())
    hub.connect_porto(certified(authority, HOME, PORTO), revoking())
    before = ike_of(hub.lyon)
    with hub.never_down():
        revoking(PORTO)
        hub.commit({"name": "new", "from": ["outside"], "action": "deny"})
        wait_until(lambda: "revoked" in (hub.shown(PORTO)["reason"] or ""), "Porto to be cut off")
    hub.check_dropped(HOME, PORTO.host(), "tunnel-down")
    assert ike_of(hub.lyon) == before


def test_the_list_of_an_authority_with_a_new_key_replaces_the_old_ones(hub, tmp_path_factory):
    """The two have one name, and the new one's lists count from 1 again."""
    old, new = (Authority(tmp_path_factory.mktemp("authority")) for _ in range(2))
    hub.connect_lyon(certified(old, HOME, LYON), {"revocation-lists": [str(old.revocation_list())]})
    revoked = new.revocation_list(new.identity(LYON.domain))
    hub.configure_lyon(certified(new, HOME, LYON), {"revocation-lists": [str(revoked)]})
    hub.wait_for_reason("revoked")


def test_a_missing_file_is_named_and_awaited(hub, tmp_path):
    file = tmp_path / "lyon.key"
    hub.configure_lyon(ours={"pre-shared-key": {"file": str(file)}})
    hub.wait_for_reason("lyon.key")
    write_key(file, KEY)
    hub.wait_for_traffic()


def test_a_certificate_from_another_authority_is_named(hub, certificates, tmp_path):
    other = Authority(tmp_path, "other")
    hub.configure_lyon(certificates, {"authorities": [str(other.certificate)]})
    hub.wait_for_reason("certificate")


def test_one_tunnel_does_not_trust_the_authority_of_another(hub, authority, tmp_path_factory):
    other = Authority(tmp_path_factory.mktemp("other"), "other")
    hub.connect_porto(certified(authority, HOME, PORTO))
    hub.configure_lyon(certified(authority, HOME, LYON), {"authorities": [str(other.certificate)]})
    hub.wait_for_reason("certificate|authorit")


def test_strict_revocation_needs_a_list(hub, authority, certificates):
    hub.configure_lyon(certificates, {"revocation": "strict"})
    hub.wait_for_reason("revo")
    lists = [str(authority.revocation_list(authority.identity(PORTO.domain)))]
    hub.connect_lyon(certificates, {"revocation": "strict", "revocation-lists": lists})


@pytest.mark.parametrize(
    ("theirs", "reason"),
    [
        ({"child": {"esp_proposals": "aes128-sha1"}}, "algorithm"),
        ({"remote_prefixes": ["10.9.0.0/16"]}, "selector"),
    ],
    ids=["algorithms", "selectors"],
)
def test_what_the_peer_refuses_is_named(hub, theirs, reason):
    hub.configure_lyon(**theirs)
    hub.wait_for_reason(reason)


def test_a_dead_peer_takes_the_tunnel_down_until_it_is_back(hub):
    hub.connect_lyon(ours={"dead-peer": 1})
    hub.lyon.stop()
    hub.wait_for_reason("answer|respon|silent")
    assert hub.shown()["associations"] == []
    hub.lyon.start()
    hub.load_lyon()
    hub.wait_for_traffic()


def test_a_peer_that_never_answers_is_named(hub):
    hub.configure_lyon(tunnel={"peer": "192.0.2.99"})
    hub.wait_for_reason("answer|respon|silent")


def test_a_commit_leaves_other_tunnels_alone(hub):
    hub.connect_lyon()
    before = ike_of(hub.lyon), esp_of(hub.lyon)
    with hub.never_down():
        hub.connect_porto()
        hub.tunnels[PORTO]["ike"]["dead-peer"] = 20
        hub.commit({"name": "new", "from": ["outside"], "action": "deny"})
        del hub.tunnels[PORTO]
        hub.commit()
        wait_until(lambda: not hub.porto.children(), "Porto to be told that its tunnel is gone")
    assert (ike_of(hub.lyon), esp_of(hub.lyon)) == before


def test_traffic_outlives_charon(hub):
    hub.connect_lyon()
    old = ike_of(hub.lyon)
    with hub.never_down():
        os.kill(hub.charon_pid(), signal.SIGKILL)
        wait_until(lambda: ike_of(hub.lyon) - old, "IKE to come back")
        wait_until(lambda: labs.has_own_keys(hub.turnpike, LYON), "new keys")


def test_clearing_a_tunnel_reads_its_key_again_and_negotiates_anew(hub, tmp_path):
    file = tmp_path / "lyon.key"
    write_key(file, KEY)
    hub.connect_lyon(ours={"pre-shared-key": {"file": str(file)}})
    old = ike_of(hub.lyon)
    write_key(file, "the key that follows")
    hub.load_lyon(key="the key that follows")
    hub.turnpike.ask("clear", "tunnel", LYON.name)
    wait_for_others(ike_of, hub.lyon, old)
    hub.wait_for_traffic()


@pytest.mark.parametrize("place", ["written", "in-a-file"])
def test_the_shared_key_shows_nowhere(hub, place, tmp_path):
    key, file = f"hush-{place}-hush", tmp_path / "lyon.key"
    write_key(file, key)
    ike = {"pre-shared-key": key if place == "written" else {"file": str(file)}}
    hub.configure_lyon(ours=ike)
    hub.wait_for_reason("key|authenticat")
    hub.load_lyon(key=key)
    hub.turnpike.ask("clear", "tunnel", LYON.name)
    hub.wait_for_traffic()

    commands = ["show tunnels", "show tunnels lyon", "status", "diff", "history"]
    commands += ["rollback --preview", "support-bundle --out -"]
    files = [file for file in Path(hub.turnpike.folder, "state").rglob("*") if file.is_file()]
    if place == "written":
        files = [file for file in files if file.parent.name != "revisions"]
    else:
        commands.append("show config")
    files += [
        hub.log,
        *(Path(f"/proc/{hub.charon_pid()}", name) for name in ("cmdline", "environ")),
    ]
    texts = {str(file): file.read_text(errors="replace") for file in files}
    for command in commands + [f"{command} --json" for command in commands]:
        texts[command] = output_of(run(*hub.turnpike.arguments(*command.split())))
    forms = (key, key.encode().hex(), base64.b64encode(key.encode()).decode())
    assert [where for where, text in texts.items() if any(form in text for form in forms)] == []
