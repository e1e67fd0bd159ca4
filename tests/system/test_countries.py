"""country/CODE, with databases that MaxMind's own writer makes."""

import gzip
import json
from pathlib import Path

import pytest
from scapy.layers.inet import IP, UDP
from scapy.utils import wrpcap

from daemons import running
from lab.countries import write_databases
from lab.network import BACKEND, CLIENT, OUTBOUND, SERVER, lab_config, null_config
from lab.programs import TURNPIKE, json_of, output_of, run
from lab.traffic import Udp
from lab.waiting import wait_until

EMBARGO = {"name": "embargo", "destination": ["country/AQ"], "action": "deny"}
ROUTES = [{"prefix": "0.0.0.0/0", "via": SERVER[4]}, {"prefix": "::/0", "via": SERVER[6]}]

LAYOUTS = {
    "maxmind": lambda code: {
        "city": {"name": "Somewhere"},
        "country": {"iso_code": code},
        "registered_country": {"iso_code": "US"},
    },
    "anycast": lambda code: {"registered_country": {"iso_code": code}},
    "ip-location-db": lambda code: {"country_code": code},
    "ipinfo-lite": lambda code: {"country": "Its name", "country_code": code},
    "ipinfo": lambda code: {"country": code, "country_name": "Its name"},
}


def world(server, layout="maxmind", ip_version=6):
    """The server is in the country given, and the backend in France."""
    codes = {"203.0.113.0/24": server, "192.0.2.0/24": "FR"}
    if ip_version == 6:
        codes |= {"2001:db8:b::/48": server, "2001:db8:d::/48": "FR"}
    networks = {prefix: LAYOUTS[layout](code) for prefix, code in codes.items()}
    return {"ip_version": ip_version, "networks": networks}


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    """Their bytes, by name."""
    folder = tmp_path_factory.mktemp("countries")
    wanted = {layout: world("AQ", layout) for layout in LAYOUTS} | {
        "open": world("DE"),
        "ipv4-only": world("AQ", ip_version=4),
        "no-countries": {"ip_version": 4, "networks": {"192.0.2.0/24": {"owner": "Somebody"}}},
    }
    write_databases(folder, wanted)
    return {name: (folder / name).read_bytes() for name in wanted}


def with_embargo(file, make=null_config, **sections):
    policies = [EMBARGO, OUTBOUND | {"log": ["close"]}]
    return make(countries={"file": str(file)}, policies=policies, routes=ROUTES, **sections)


def replace(path, content):
    draft = path.with_suffix(".draft")
    draft.write_bytes(content)
    draft.rename(path)


def explain_offline(folder, database, destination):
    """The database is named by a path from the configuration's folder."""
    (folder / "world.mmdb").write_bytes(database)
    (folder / "config.json").write_text(json.dumps(with_embargo("world.mmdb")))
    source = CLIENT[6 if ":" in destination else 4]
    words = ("explain", "icmp", source, destination, "--json")
    return run(TURNPIKE, *words, "--config", folder / "config.json")


@pytest.mark.parametrize("layout", [*LAYOUTS, "ipv4-only"])
def test_every_layout_gives_the_country(tmp_path, databases, layout):
    story = json_of(explain_offline(tmp_path, databases[layout], SERVER[4]))
    [step] = [step for step in story["steps"] if step["step"] == "policy"]
    assert step["rule"] == "embargo"
    assert step["decision"].endswith(f"{SERVER[4]} is in country/AQ")


@pytest.mark.parametrize(
    ("database", "destination", "policy"),
    [
        ("maxmind", SERVER[6], "embargo"),
        ("maxmind", "2002:cb00:7102::1", "embargo"),  # The server, through 6to4.
        ("maxmind", "2002:cb00:7202::1", "outbound"),
        ("maxmind", "203.0.114.0", "outbound"),
        ("ipv4-only", SERVER[6], "outbound"),
    ],
)
def test_ipv6_aliases_and_unlisted_addresses(tmp_path, databases, database, destination, policy):
    assert json_of(explain_offline(tmp_path, databases[database], destination))["policy"] == policy


def looped(database):
    """Node 1 leads to itself."""
    return database[:6] + bytes([0, 0, 1] * 2) + database[12:]


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("maxmind", lambda _: b"", "it is empty"),
        ("maxmind", lambda good: good[: len(good) // 2], "cut short"),
        ("maxmind", gzip.compress, "still packed"),
        ("maxmind", looped, "damaged"),
        ("no-countries", bytes, "gives no address a country"),
    ],
    ids=["empty", "half", "packed", "looped", "no-countries"],
)
def test_a_bad_database_is_refused_with_its_cause(tmp_path, databases, name, spoil, cause):
    result = explain_offline(tmp_path, spoil(databases[name]), SERVER[4])
    assert result.returncode == 1
    assert "world.mmdb" in result.stderr
    assert cause in result.stderr


def test_replay_reads_the_database_and_a_feed_s_own_file(tmp_path, databases):
    (tmp_path / "world.mmdb").write_bytes(databases["maxmind"])
    (tmp_path / "bad.txt").write_text("# Bad hosts\n198.51.100.0/25\n")
    config = with_embargo("world.mmdb", feeds={"bad": {"file": "bad.txt"}, "typed": {}})
    config["policies"].insert(0, {"name": "bad", "destination": ["feed/bad"], "action": "reject"})
    (tmp_path / "config.json").write_text(json.dumps(config))
    destinations = (SERVER[4], "198.51.100.127", "198.51.100.128")
    wrpcap(str(tmp_path / "in.pcap"), [IP(src=CLIENT[4], dst=to) / UDP() for to in destinations])

    result = run(TURNPIKE, "replay", tmp_path / "config.json", tmp_path / "in.pcap", "--json")

    assert json_of(result)["dropped"] == {"policy-deny": 1, "policy-reject": 1}
    assert "feed/typed has no file" in result.stderr


@pytest.fixture(scope="module")
def live_file(tmp_path_factory, databases):
    path = tmp_path_factory.mktemp("live") / "world.mmdb"
    path.write_bytes(databases["open"])
    return path


@pytest.fixture(scope="module")
def config(live_file):
    return with_embargo(live_file, lab_config)


@pytest.fixture
def open_world(firewall, live_file, databases):
    replace(live_file, databases["open"])
    firewall.ask("countries", "reload")
    firewall.ask("clear", "sessions", "--all")
    return firewall


@pytest.mark.parametrize(
    ("version", "update"), [(4, replace), (6, Path.write_bytes)], ids=["renamed", "in-place"]
)
def test_a_new_database_is_noticed_and_ends_sessions(
    network, open_world, live_file, databases, version, update
):
    with (
        Udp(network.client, network.server, (SERVER[version], 6001)) as ended,
        Udp(network.client, network.backend, (BACKEND[version], 6001)) as kept,
    ):
        assert ended.open().echo()
        assert kept.open().echo()
        before = open_world.session(kept)["id"]

        update(live_file, databases["maxmind"])

        wait_until(lambda: open_world.status()["sessions"]["active"] == 1, "the session's end")
        with open_world.dropping("policy-deny"):
            ended.knock()
        assert kept.echo()
        assert open_world.session(kept)["id"] == before


def test_a_preview_reads_another_database_and_changes_nothing(
    network, open_world, live_file, databases
):
    other = live_file.with_name("other.mmdb")
    other.write_bytes(databases["ipinfo"])
    with Udp(network.client, network.server, (SERVER[4], 6002)) as conversation:
        assert conversation.open().echo()
        preview = open_world.ask("set", "countries/file", other, "--preview")
        assert preview["ended"]["reasons"] == {"policy-deny": 1}
        assert conversation.echo()

    refused = open_world.command("set", "countries/file", other.with_name("missing.mmdb"))
    assert refused.returncode == 1
    assert "missing.mmdb: No such file" in refused.stderr


def test_a_new_feed_is_judged_by_its_file_before_it_is_stored(network, open_world, config):
    (open_world.state_dir / "partners.txt").write_text(SERVER[4])
    only_partners = config | {
        "feeds": {"partners": {"file": "partners.txt"}},
        "policies": [OUTBOUND | {"destination": ["feed/partners"]}],
    }
    open_world.config_file.write_text(json.dumps(only_partners))
    with (
        Udp(network.client, network.server, (SERVER[4], 6003)) as partner,
        Udp(network.client, network.backend, (BACKEND[4], 6003)) as stranger,
    ):
        assert partner.open().echo()
        assert stranger.open().echo()
        preview = open_world.ask("commit", open_world.config_file, "--preview")
    assert [ended["original"]["destination"] for ended in preview["ended"]["sessions"]] == [
        BACKEND[4]
    ]


def test_a_file_that_is_being_written_is_not_taken(open_world, live_file, databases):
    with live_file.open("r+b", buffering=0) as file:
        file.write(databases["maxmind"])
        assert "is being written" in open_world.command("countries", "reload").stderr
        assert open_world.ask("explain", "icmp", CLIENT[4], SERVER[4])["policy"] == "outbound"
    wait_until(lambda: open_world.ask("show", "countries")["country-database"]["current"], "it")
    assert open_world.ask("explain", "icmp", CLIENT[4], SERVER[4])["policy"] == "embargo"


def test_show_describes_the_database(open_world, live_file):
    text = output_of(open_world.command("show", "countries"))
    assert str(live_file) in text
    assert "Test-Countries" in text
    assert "2, in 2 IPv4 and " in text


def test_the_last_good_database_outlasts_a_bad_one_and_a_restart(root, tmp_path, databases):
    file = tmp_path / "world.mmdb"
    file.write_bytes(databases["maxmind"])

    def problem():
        return daemons.call("countries.get")["country-database"]["error"]

    def policy():
        packet = {"protocol": "icmp", "source": CLIENT[4], "destination": SERVER[4]}
        return daemons.call("packet.explain", **packet)["policy"]

    with running(tmp_path, with_embargo(file.name)) as daemons:
        file.write_bytes(databases["open"][:100])
        assert "cut short" in wait_until(problem, "the bad file to be noticed")
        assert policy() == "embargo"

        daemons.kill("turnpike-dp")
        daemons.wait_for("down")
        daemons.start("turnpike-dp")
        daemons.wait_for("forwarding")
        assert "cut short" in problem()
        assert policy() == "embargo"

        replace(file, databases["open"])
        wait_until(lambda: not problem(), "the good file to be noticed")
        assert policy() == "outbound"


def test_a_rollback_does_without_a_database_that_has_moved(root, tmp_path, databases):
    old, new = tmp_path / "old.mmdb", tmp_path / "new.mmdb"
    old.write_bytes(databases["maxmind"])
    packet = {"protocol": "icmp", "source": CLIENT[4], "destination": SERVER[4]}
    with running(tmp_path, with_embargo(old.name)) as daemons:
        old.rename(new)
        unconfirmed = with_embargo(new.name) | {"policies": [OUTBOUND]}
        daemons.call("config.commit", config=unconfirmed, confirm="1s")

        wait_until(lambda: daemons.call("packet.explain", **packet)["policy"] == "embargo", "it")

        daemons.call("config.commit", config=unconfirmed)
        assert daemons.call("config.rollback", to=1)["applied"]
        assert daemons.call("packet.explain", **packet)["policy"] == "embargo"


def test_the_firewall_starts_and_takes_commits_without_its_database(root, tmp_path, databases):
    packet = {"protocol": "icmp", "source": CLIENT[4], "destination": SERVER[4]}
    with running(tmp_path, with_embargo("world.mmdb")) as daemons:
        shown = output_of(run(TURNPIKE, "show", "countries", "--state-dir", tmp_path))
        assert "No such file or directory; no address has a country" in shown
        assert daemons.call("config.set", path="feeds", value={"new": {}})["applied"]
        assert daemons.call("packet.explain", **packet)["policy"] == "outbound"

        replace(tmp_path / "world.mmdb", databases["maxmind"])

        wait_until(lambda: daemons.call("packet.explain", **packet)["policy"] == "embargo", "it")
