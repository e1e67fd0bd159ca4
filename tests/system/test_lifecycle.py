"""Starting and stopping, and what is left when one daemon fails."""

import contextlib
import json
import os
import signal

import pytest

from lab.firewall import Firewall
from lab.network import SERVER, lab_config, null_config
from lab.programs import TURNPIKE, is_running, process_field
from lab.traffic import Tcp
from lab.waiting import wait_until


@pytest.fixture
def firewall(network):
    """These tests harm their firewall, so each has its own."""
    with network.firewall(lab_config()) as running:
        yield running


def daemons(firewall):
    status = firewall.status()
    return status["dataplane"]["pid"], status["control"]["pid"]


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        wait_until(lambda: process_field(pid, "State") == "T", "the process to freeze")
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def wait_for_successor(firewall, daemon, pid):
    def has_come():
        if firewall.command("status").returncode != 0:
            return False
        status = firewall.status()
        return status[daemon].get("pid") != pid and status["dataplane"]["state"] == "forwarding"

    wait_until(has_come, f"a new {daemon} daemon")


def test_sigterm_stops_everything(firewall):
    pids = daemons(firewall)
    assert firewall.stop() == 0
    assert not any(map(is_running, pids))
    assert not (firewall.state_dir / "control.sock").exists()


def test_second_instance_in_one_folder_is_refused(network, firewall):
    pids = daemons(firewall)
    result = network.chassis.run(TURNPIKE, "run", "--state-dir", firewall.state_dir)
    assert result.returncode == 1
    assert str(firewall.state_dir) in result.stderr
    assert daemons(firewall) == pids
    assert network.client.ping(SERVER[4])


def test_two_instances_share_a_machine(network, firewall):
    with Firewall(network.chassis) as other:
        other.start(null_config(dataplane={"max-sessions": 2000}))
        assert other.status()["sessions"]["max"] == 2000
        assert firewall.status()["sessions"]["max"] == 4096
    assert network.client.ping(SERVER[4])


def test_restart_runs_the_newest_revision(network):
    with Firewall(network.chassis) as firewall:
        for max_sessions in (2000, 3000):
            firewall.start(null_config(dataplane={"max-sessions": max_sessions}))
            assert firewall.stop() == 0
        firewall.config_file.unlink()
        firewall.start()
        assert firewall.status()["sessions"]["max"] == 3000


def test_run_fails_with_nothing_to_run(network, tmp_path):
    result = network.chassis.run(TURNPIKE, "run", "--state-dir", tmp_path)
    assert result.returncode == 1
    assert str(tmp_path) in result.stderr


def test_run_names_a_port_that_does_not_start(network, tmp_path):
    config = tmp_path / "config.json"
    config.write_text(json.dumps(lab_config(device="net_absent{index}")))
    result = network.chassis.run(TURNPIKE, "run", config, "--state-dir", tmp_path / "state")
    assert result.returncode == 1
    assert "net_absent0" in result.stderr
    assert "turnpike: ready" not in result.stdout + result.stderr


def test_forwarding_goes_on_without_the_control_daemon(network, firewall):
    dataplane, control = daemons(firewall)
    ends = (network.client, network.server, (SERVER[4], 5000))
    with Tcp(*ends).open() as old:
        # While `turnpike run` is frozen, it cannot start another daemon.
        with frozen(firewall.process.pid):
            os.kill(control, signal.SIGKILL)
            wait_until(lambda: not is_running(control), "the daemon to die")
            assert old.echo()
            with Tcp(*ends) as new:
                assert new.open().echo()
        wait_for_successor(firewall, "control", control)
        assert daemons(firewall)[0] == dataplane
        assert firewall.session(old)["state"] == "established"


def test_killed_data_plane_is_restarted(network, firewall):
    dataplane, _ = daemons(firewall)
    os.kill(dataplane, signal.SIGKILL)
    wait_for_successor(firewall, "dataplane", dataplane)
    network.wait_for_links()
    assert network.client.ping(SERVER[4])


def test_commands_return_while_the_data_plane_is_frozen(firewall):
    def state():
        return firewall.status()["dataplane"]["state"]

    with frozen(daemons(firewall)[0]):
        assert firewall.command("show", "sessions").returncode == 1
        wait_until(lambda: state() == "frozen", "status to notice")
    wait_until(lambda: state() == "forwarding", "the data plane to recover")
