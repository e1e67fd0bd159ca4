"""Port settings on real virtual ports: `disabled`, `show ports`, and what drivers refuse."""

import json
import os

import pytest

from lab.firewall import Firewall
from lab.network import SERVER, lab_config, null_config
from lab.programs import TURNPIKE, output_of
from lab.traffic import Udp
from lab.waiting import wait_until


def port_of(firewall, name):
    [port] = [port for port in firewall.ask("show", "ports")["ports"] if port["name"] == name]
    return port


def test_a_tap_leaves_service_and_returns_with_its_sessions(network, firewall):
    def flags():
        return json.loads(network.chassis.ip("-json link show wan-tap"))[0]["flags"]

    with Udp(network.client, network.server, (SERVER[4], 5000)) as talk:
        assert talk.open().echo()
        session = firewall.session(talk)["id"]
        changes = port_of(firewall, "wan")["link-changes"]

        assert firewall.ask("set", "ports/wan/disabled", "true")["needs-restart"] == []
        assert "UP" not in flags()
        assert port_of(firewall, "wan")["disabled"]
        assert port_of(firewall, "wan")["link"] == "down"
        assert "disabled" in output_of(firewall.command("show", "ports"))
        with firewall.dropping("port-disabled"):
            talk.knock()
        assert not talk.has_reached_server()

        firewall.ask("delete", "ports/wan/disabled")
        network.wait_for_links()
        assert talk.echo()
        assert firewall.session(talk)["id"] == session
    wait_until(lambda: port_of(firewall, "wan")["link-changes"] == changes + 2, "two changes")
    assert "ports.wan: link down (disabled)" in firewall.log.read_text()


def test_a_lost_link_is_logged_unasked(network, firewall):
    network.chassis.ip("link set dmz-tap down")
    wait_until(lambda: "ports.dmz: link down\n" in firewall.log.read_text(), "the log's line")
    network.chassis.ip("link set dmz-tap up")


def test_the_plan_is_shown(firewall):
    dataplane = firewall.status()["dataplane"]
    pollers = {core["cpu"] for core in dataplane["cores"]}
    express = [core["cpu"] for core in dataplane["cores"] if "express" in core["roles"]]
    if len(os.sched_getaffinity(0)) > 1:
        assert pollers.isdisjoint(dataplane["management-cpus"])
    assert os.sched_getaffinity(dataplane["pid"]) == set(dataplane["management-cpus"])
    port = port_of(firewall, "lan")
    assert port["cpus"] == express
    assert port["descriptors"] == 1024
    assert "rx_missed_errors" in port["card-counters"]


def test_the_other_settings_wait_for_a_restart(firewall, tmp_path):
    settings = {"speed": "10g", "fec": "rs", "flow-control": "both", "descriptors": 512}
    config = lab_config()
    config["ports"]["lan"] |= settings
    (tmp_path / "new.json").write_text(json.dumps(config))
    preview = firewall.ask("commit", tmp_path / "new.json", "--preview")
    assert preview["needs-restart"] == [f"ports/lan/{key}" for key in settings]


def test_a_port_that_cannot_lower_its_link_starts_disabled(network):
    config = null_config()
    config["ports"]["lan"] |= {"device": "net_null0", "disabled": True}
    with Firewall(network.chassis) as firewall:
        firewall.start(config)
        wait_until(lambda: firewall.drops()["from-disabled-port"] > 0, "drops")
        assert set(+firewall.drops()) == {"from-disabled-port"}
        assert port_of(firewall, "lan")["link"] == "down"


@pytest.mark.parametrize(
    ("key", "value"), [("speed", "1g"), ("fec", "rs"), ("flow-control", "both")]
)
def test_a_refused_setting_is_named(network, tmp_path, key, value):
    config = null_config()
    config["ports"]["wan"] |= {"device": "net_tap0,iface=refuser", key: value}
    (tmp_path / "config.json").write_text(json.dumps(config))
    result = network.chassis.run(
        TURNPIKE, "run", tmp_path / "config.json", "--state-dir", tmp_path / "state"
    )
    assert result.returncode == 1
    assert f"ports.wan.{key}: net_tap " in result.stderr
