"""A wire passes the loss of a link on to its other end."""

import json

import pytest

from lab.network import lab_config
from lab.programs import output_of
from lab.waiting import wait_until


@pytest.fixture(scope="module")
def config():
    config = lab_config(bridges={"w": {"mode": "wire"}})
    for name in ("inside", "outside"):
        config["interfaces"][name]["bridge"] = "w"
        del config["interfaces"][name]["addresses"]
    return config


def wait_for(network, firewall, **expected):
    """Each port is "up", "down" by itself, or "held". The far end of its tap must see the same."""

    def is_so():
        seen = {
            port["name"]: "held" if port["held-by-wire"] else port["link"]
            for port in firewall.ask("show", "ports")["ports"]
        }
        return seen == expected | {"dmz": "up"}

    wait_until(is_so, expected)
    for port, state in expected.items():
        [tap] = json.loads(network.chassis.ip(f"-json link show {port}-tap"))
        assert ("UP" in tap["flags"]) == (state == "up")


def test_either_end_takes_the_other_down_and_both_return(network, firewall):
    for lost, other in (("lan", "wan"), ("wan", "lan"), ("lan", "wan")):
        network.chassis.ip(f"link set {lost}-tap down")
        wait_for(network, firewall, **{lost: "down", other: "held"})
        assert "held-by-wire" in output_of(firewall.command("show", "ports"))
        network.chassis.ip(f"link set {lost}-tap up")
        wait_for(network, firewall, lan="up", wan="up")


def test_it_follows_commits(network, firewall):
    output_of(firewall.command("set", "ports/lan/disabled", "true"))
    wait_for(network, firewall, lan="down", wan="held")
    output_of(firewall.command("set", "bridges/w/mirror-link", "false"))
    wait_for(network, firewall, lan="down", wan="up")
    output_of(firewall.command("set", "bridges/w/mirror-link", "true"))
    wait_for(network, firewall, lan="down", wan="held")
    output_of(firewall.command("set", "ports/lan/disabled", "false"))
    wait_for(network, firewall, lan="up", wan="up")
