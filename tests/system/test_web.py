"""Every page of the console, in a real browser, against a firewall with traffic."""

import json

import pytest
from selenium.webdriver.common.keys import Keys

from lab.console import PASSWORD, Client, Operator, paused
from lab.network import CLIENT, OUTBOUND, SERVER, WAN, lab_config
from lab.pair import PairNetwork, pair_config
from lab.portal import set_account
from lab.programs import output_of
from lab.traffic import Tcp, Udp
from lab.waiting import wait_until

MARKUP = "<script>"
IMAGE = "<img src=x onerror=alert(1)>"


def rule(name, port, action="permit", **keys):
    return {"name": name, "service": [f"tcp/{port}"], "action": action} | keys


@pytest.fixture(scope="module")
def config():
    made = lab_config(
        console={},
        policies=[
            rule(MARKUP, 8080, description=IMAGE),
            rule("careful", 8081, express="off"),
            rule("no-telnet", 23, "deny", log=["deny"]),
            rule("idle", 25),
            OUTBOUND,
            rule("too-late", 22, "deny") | {"from": ["trust"]},
        ],
    )
    made["zones"]["trust"]["screens"] = {"port-scan": {"threshold": 30, "action": "alarm"}}
    return made


@pytest.fixture(scope="module")
def browser(network, firewall):
    network.chassis.ip("link set lo up")
    set_account(firewall, "alice", PASSWORD, "console-admins")
    set_account(firewall, "bob", PASSWORD, "console-readers")
    wait_until(Client(network.chassis).is_listened_to, "the console")
    with Operator(network.chassis) as made:
        yield made


@pytest.fixture
def alice(browser, firewall, config):
    browser.sign_in("alice")
    browser.sees("forwarding", "header")
    yield browser
    assert browser.script_errors() == []
    assert browser.script("return document.querySelectorAll('main :is(script, img)').length") == 0
    assert browser.script("return document.documentElement.scrollWidth <= innerWidth")
    firewall.command("confirm")
    commit(firewall, config)


def commit(firewall, config):
    firewall.config_file.write_text(json.dumps(config))
    output_of(firewall.command("commit", firewall.config_file))


def connection(network, port):
    return Tcp(network.client, network.server, (SERVER[4], port))


def action_of(firewall, name):
    policies = firewall.ask("show", "policies")["policies"]
    return next(each["action"] for each in policies if each["name"] == name)


def editor_text(operator):
    return operator.script("return document.querySelector('textarea')?.value ?? ''")


def test_signing_in_and_out(browser):
    browser.sign_in("alice", "wrong")
    browser.sees("password is wrong", ".failure")
    browser.sign_in("alice")
    browser.sees("alice · administrator", "header")
    browser.click("Sign out")
    browser.sees("Password", "form")


def test_the_overview_follows_the_traffic(alice, network):
    with connection(network, 8080).open() as flow, connection(network, 23) as denied:
        denied.knock()

        def shows_traffic():
            assert flow.echo(200_000)
            packets, bits, sessions, _, share = alice.read(".figure")
            return "Mbit/s" in bits and packets != "0 pps" and sessions != "0" and share[0] in "19"

        alice.sees("%", ".card")
        wait_until(shows_traffic, "traffic in the figures")
    drawn = """return [...document.querySelectorAll('.plot canvas:first-child')].map(canvas =>
        canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height)
            .data.some(Boolean))"""
    assert alice.script(drawn) == [True] * 4
    assert "policy-deny" in alice.sees("policy-deny", ".card")
    assert "express" in alice.sees("Roles", ".card")
    assert "wan" in alice.sees("Link", ".card")
    assert "stands alone" in alice.sees("stands alone", ".card")


def test_a_session_is_found_explained_and_ended(alice, network, firewall):
    with connection(network, 8080).open() as quick, connection(network, 8081).open() as slow:
        assert quick.echo(300_000)
        alice.open("sessions")
        assert "tcp/8080" in alice.sees("tcp/8080", ".card")
        alice.sees(MARKUP, ".results")
        alice.type("[name=destination-port]", "8081\n")
        alice.sees("1 session", ".results")
        alice.click(f"{CLIENT[4]}:{slow.source.port}")
        alice.sees("keeps it on the slow path", "dialog")
        alice.click("End session")
        alice.sees("No session matches", ".results")
        assert firewall.ask("show", "sessions", "--destination-port", 8081)["sessions"] == []
        assert quick.echo()
    alice.type("[name=source]", "nonsense\n")
    alice.sees("source", ".failure")


def test_a_search_goes_on_page_by_page(alice, network):
    for _ in range(130):
        with Udp(network.client, network.server, (SERVER[4], 9)) as flow:
            flow.open()
    alice.open("sessions", "destination-port=9")
    alice.sees("100 sessions", ".results")
    first = set(alice.read(".results button.link"))
    alice.click("Next")
    alice.sees("30 sessions", ".results")
    assert len(first | set(alice.read(".results button.link"))) == 130


def test_policies_are_marked_and_names_stay_text(alice, network):
    connection(network, 8080).open().close()
    alice.open("policies")
    assert IMAGE in alice.sees(MARKUP, "tbody tr:first-child")
    assert "unused" not in alice.sees(MARKUP, "tr")
    assert "unused" in alice.sees("idle", "tr")
    alice.choose("show", "Shadowed")
    assert [row.count("shadowed by outbound") for row in alice.read("tbody tr")] == [1]


def test_twenty_thousand_policies(alice, firewall, config):
    many = [rule(f"p{n}", 1 + n % 9999, destination=[f"10.{n // 9999}.0.1"]) for n in range(20000)]
    commit(firewall, config | {"policies": many})
    alice.open("policies")
    alice.sees("1 to 100 of 20,001")
    alice.type("[name=find]", "p19999")
    assert alice.sees("p19999", "tbody tr").startswith("20,000")
    assert len(alice.read("tbody tr")) == 1

    alice.click("p19999")
    alice.replace("tcp/2", "htps")
    assert "p19998" not in editor_text(alice)
    alice.click("Preview")
    alice.sees("Line 3 ", ".problems")
    alice.replace("htps", "https")
    alice.click("Preview")
    alice.sees("policies/p19999/service", "dialog")
    alice.click("Commit")
    alice.sees("Committed as revision")


def test_a_packet_a_drop_and_an_alert_are_explained(alice, network, firewall):
    alice.open("explain")
    alice.type("[name=source]", CLIENT[4])
    alice.type("[name=destination]", SERVER[4])
    alice.type("[name=destination-port]", "8080\n")
    alice.sees("Forward", ".verdict")
    alice.sees(MARKUP, ".steps")

    with firewall.dropping("policy-deny"), connection(network, 23) as denied:
        denied.knock()
    alice.click("Refresh")
    alice.click(f"{denied.to.address}:23")
    alice.sees("policy-deny", ".verdict")
    alice.sees("no-telnet", ".steps")

    for port in range(7000, 7080):
        with Udp(network.client, network.server, (SERVER[4], port)) as probe:
            probe.knock()
    wait_until(lambda: alice.click("Refresh") or "port-scan" in alice.text(), "the alarm")
    alice.click("port-scan")
    alice.sees("Forward", ".verdict")
    assert alice.script("return document.querySelector('[name=protocol]').value") == "udp"


def test_errors_stand_at_their_lines(alice):
    alice.open("changes", "section=policies")
    alice.replace('"tcp/25"', "tcp/25")
    alice.sees("expected a value", ".flag")
    alice.replace("tcp/25]", '"htps"], "name": "twice"')
    alice.sees('"name" is repeated', ".flag")
    alice.replace(', "name": "twice"', Keys.DELETE)
    alice.click("Preview")
    alice.sees('did you mean "https"', ".flag")
    text = editor_text(alice)
    line = text[: text.index("htps")].count("\n") + 1
    alice.sees(f"Line {line} ", ".problems")

    alice.open("overview")
    alice.open("changes", "section=policies")
    alice.sees("edited, not committed")
    alice.click("Discard")
    wait_until(lambda: "edited" not in alice.text(), "the edit to go")


def test_a_commit_with_a_timer_and_a_rollback(alice, network, firewall):
    before = firewall.status()["revision"]
    with connection(network, 8080).open() as flow:
        alice.open("changes", "section=policies")
        alice.replace('"permit"', '"deny"')
        output_of(firewall.command("set", "flow/timeouts/udp", 99))
        alice.click("Preview")
        shown = alice.sees("It would end", "dialog")
        assert f"policies/{MARKUP}/action" in shown
        assert f":{flow.source.port}" in shown
        assert flow.echo()
        alice.type("[name=comment]", IMAGE + "\n")
        alice.sees(f"Committed as revision {before + 2}")
    assert action_of(firewall, MARKUP) == "deny"
    assert firewall.status()["confirm-by"]
    alice.click("Confirm")
    wait_until(lambda: not firewall.status()["confirm-by"], "the confirmation")

    alice.open("history")
    alice.sees(f"alice (console): {IMAGE}", ".sightings")
    alice.sees('+ "deny"', ".difference")
    alice.click(f"Revision {before + 1}")
    alice.click("Roll back to this")
    alice.sees('+ "permit"', "dialog")
    alice.choose("confirm", "No timer")
    alice.click("Commit")
    alice.sees(f"Committed as revision {before + 3}")
    assert action_of(firewall, MARKUP) == "permit"
    assert firewall.ask("show", "config", "flow/timeouts/udp")["config"] == 99


def test_an_unconfirmed_commit_is_undone_from_any_page(alice, firewall):
    alice.script("const now = Date.now; Date.now = () => now() + 3_600_000")
    output_of(firewall.command("set", "policies/idle/action", "deny", "--confirm", "5m"))
    alice.sees("4 min", ".notice")
    alice.click("Roll back now")
    wait_until(lambda: action_of(firewall, "idle") == "permit", "the rollback")


def test_anothers_change_of_the_same_section_is_not_overwritten(alice, firewall):
    alice.open("changes", "section=policies")
    alice.replace("8081", "8082")
    output_of(firewall.command("set", "policies/idle/action", "deny"))
    alice.click("Preview")
    alice.sees("has changed this since you began", ".failure")
    alice.click("Discard")
    wait_until(lambda: "edited" not in alice.text(), "the edit to go")


def test_an_untouched_editor_follows_the_firewall(alice, firewall):
    alice.open("changes", "section=policies")
    output_of(firewall.command("set", "policies/idle/description", "from elsewhere"))
    wait_until(lambda: "from elsewhere" in editor_text(alice), "the other's change")


def test_one_preview_is_open_and_nothing_is_typed_behind_it(alice, firewall):
    alice.open("changes", "section=policies")
    alice.replace("8081", "8082")
    with paused(firewall.status()["control"]["pid"]):
        alice.click("Preview")
        alice.click("Preview")
        alice.replace("8082", "8083")
    alice.click("Cancel")
    wait_until(lambda: alice.read("dialog, .outcome[aria-busy]") == [], "the preview to end")
    assert "8082" in editor_text(alice)
    alice.click("Discard")


@pytest.mark.parametrize("stray", ["\u00a0", "\U0001f600"])
def test_a_stray_character_is_found(alice, stray):
    script = """return import("./json-text.js").then(
        (module) => module.locate(arguments[0], "")).catch((error) => error.offset)"""
    assert alice.script(script, f"[1, {stray}2]") == 4


def test_a_late_answer_does_not_replace_a_newer_one(alice):
    script = """return import("./dom.js").then(async ({present, box}) => {
        let answer;
        const place = box(""), late = present(place, () => new Promise((it) => (answer = it)));
        await present(place, async () => "new");
        answer("old");
        await late;
        return place.textContent})"""
    assert alice.script(script) == "new"


def test_the_section_picker_keeps_the_keyboard(alice):
    alice.open("changes")
    alice.type("[name=section]", Keys.DOWN)
    focused = """const picker = document.activeElement;
        return picker.selectedIndex === 1 && picker.options[1].defaultSelected"""
    wait_until(lambda: alice.script(focused), "the next page's picker to have the focus")


@pytest.mark.parametrize("version", [4, 6])
def test_a_ping_is_explained_from_its_session(alice, network, version):
    network.client.ping(SERVER[version])
    alice.open("sessions", f"protocol={'icmp' if version == 4 else 'icmpv6'}")
    alice.sees(CLIENT[version], ".results")
    alice.type(".results button.link", Keys.ENTER)
    alice.click("Explain its way")
    alice.sees("Forward", ".verdict")


@pytest.mark.parametrize("version", [4, 6])
def test_a_ping_is_explained_from_its_drop(alice, network, firewall, config, version):
    commit(firewall, config | {"policies": []})
    with firewall.dropping("policy-deny"):
        network.client.ping_in_vain(SERVER[version])
    alice.open("explain")
    alice.click(f"{CLIENT[version]} → {SERVER[version]}")
    alice.sees("policy-deny", ".verdict")


def test_policies_that_are_not_known_do_not_look_like_none(alice):
    alice.script("window.usual = fetch; fetch = () => Promise.reject()")
    alice.open("policies")
    alice.sees("did not answer", ".failure")
    alice.type("[name=find]", "idle")
    assert alice.read(".failure")
    alice.script("fetch = usual")
    alice.click("Refresh")
    alice.sees("idle", "tr")


def test_a_tenants_policies_are_listed_and_marked(alice, firewall, config):
    own = {"zones": {"office": {}}, "policies": [rule("first", 80), rule("second", 80)]}
    commit(firewall, config | {"tenants": {"acme": {"config": own}}})
    alice.open("policies", "find=acme/")
    assert "tcp/80" in alice.sees("shadowed by acme/first", "tr")


def test_a_reader_is_offered_no_change(browser, network):
    with connection(network, 23) as denied:
        denied.knock()
        browser.sign_in("bob")
        browser.sees("bob · reader", "header")
    browser.open("explain")
    browser.click("deny: no-telnet")
    browser.sees("policy-deny", ".verdict")
    browser.open("changes")
    browser.sees("readers cannot edit")
    assert browser.read("main button") == []


def test_the_keyboard_reaches_a_page_and_the_other_theme(alice):
    def press_until(label):
        with alice.driver() as driver:
            for _ in range(12):
                driver.switch_to.active_element.send_keys(Keys.TAB)
                if driver.switch_to.active_element.text == label:
                    return driver.switch_to.active_element.send_keys(Keys.ENTER)
        return pytest.fail(f"the keyboard does not reach {label}")

    ground = "return getComputedStyle(document.body).backgroundColor"
    light = alice.script(ground)
    press_until("Theme")
    assert alice.script(ground) != light
    alice.script("document.querySelector('nav a').focus()")
    press_until("Policies")
    alice.sees("Policies", "h1")


def test_it_follows_the_data_plane_through_a_freeze_and_a_restart(alice, network, firewall):
    with paused(firewall.status()["dataplane"]["pid"]):
        alice.sees("The data plane is frozen", "[role=alert]")
    alice.sees("forwarding", "header")
    output_of(firewall.command("restart"))
    network.wait_for_links()
    with connection(network, 8080).open() as flow:
        wait_until(lambda: flow.echo(200_000) and "Mbit/s" in alice.read(".figure")[1], "traffic")


def test_escapes_and_numbers_come_through_the_editor_unchanged(alice, firewall):
    odd = 'a "b" \\ \t \u2028 é 😀 </textarea>'
    output_of(firewall.command("set", "zones/dmz/description", json.dumps(odd)))
    alice.open("changes")
    alice.replace('"tcp/25"', '"tcp/26"')
    alice.click("Preview")
    alice.sees("It would end", "dialog")
    assert alice.read("dialog code") == ["policies/idle/service"]
    alice.click("Commit")
    alice.sees("Committed as revision")
    assert firewall.ask("show", "config", "zones/dmz/description")["config"] == odd


def test_it_says_when_it_has_lost_the_daemon(alice, firewall):
    with paused(firewall.status()["control"]["pid"]):
        alice.sees("has lost turnpiked", "[role=alert]")
    wait_until(lambda: "has lost" not in alice.text(), "the notice to go")


def test_the_overview_of_a_pair_with_a_tunnel(root):
    config = pair_config() | {"console": {}}
    for number, name in enumerate(("lyon", "a-branch-office-with-a-long-name")):
        keys = [f"{number}1" * 36, f"{number}2" * 36 if number == 0 else {"file": "missing.key"}]
        manual = {
            way: {"spi": 4096 + 2 * number + i, "encryption-key": keys[i]}
            for i, way in enumerate(("inbound", "outbound"))
        }
        tunnel = {
            "interface": WAN.interface,
            "peer": (SERVER[4], WAN.address(4, 8))[number],
            "manual": manual,
        }
        config["interfaces"][name] = {"zone": "vpn", "tunnel": tunnel}
    config["zones"]["vpn"] = {}
    with PairNetwork() as network, network.member("a") as a, network.member("b") as b:
        for member in a, b:
            member.start(config)
        master, standby = network.settle(a, b)
        set_account(master, "alice", PASSWORD, "console-admins")
        with Operator(master.chassis) as alice:
            alice.sign_in("alice")
            shown = alice.sees("in sync", ".card")
            assert f"{master.name} (this one)\nmaster\n{standby.name}\nstandby" in shown
            alice.sees("all up", ".card")
            assert SERVER[4] in alice.sees("lyon", "tr:has(.good)")
            alice.sees("missing.key", "tr:has(.bad)")
            fits = """const table = [...document.querySelectorAll(".scrolls")].at(-1);
                return table.scrollWidth <= table.clientWidth"""
            assert alice.script(fits)
            assert alice.script_errors() == []
