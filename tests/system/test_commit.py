"""The commands that change the configuration and read its history."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from lab.network import OUTBOUND, SERVER, lab_config
from lab.programs import BUILD, TURNPIKE, json_of, output_of, run, stop
from lab.traffic import Udp
from lab.waiting import wait_until


@pytest.fixture(autouse=True)
def restored(firewall):
    yield
    firewall.ask("rollback", "--to", 1)


def say(firewall, *words):
    return output_of(firewall.command(*words))


def edit(firewall, folder, editor):
    environment = os.environ | {"VISUAL": editor, "TMPDIR": str(folder)}
    return run(TURNPIKE, "edit", "policies", "--state-dir", firewall.state_dir, env=environment)


def test_preview_shows_changes_ended_sessions_and_shadowed_rules(network, firewall, tmp_path):
    file = tmp_path / "new.json"
    file.write_text(json.dumps(lab_config(policies=[{"name": "wall", "action": "deny"}, OUTBOUND])))
    history = say(firewall, "history")
    with Udp(network.client, network.server, (SERVER[4], 5000)) as talk:
        talk.open()
        text = say(firewall, "commit", file, "--preview")
        assert talk.echo()
    assert "+ policies/wall" in text
    assert f"{SERVER[4]}:5000" in text
    assert "policies/outbound can never match" in text
    assert "+ policies/wall" in say(firewall, "diff", file)
    assert say(firewall, "history") == history


def test_every_problem_is_shown_with_its_place(firewall, tmp_path):
    file = tmp_path / "bad.json"
    file.write_text(json.dumps(lab_config(policies=[OUTBOUND | {"to": ["x"], "source": ["y"]}])))
    result = firewall.command("commit", file)
    assert result.returncode == 1
    assert ".to[0]" in result.stderr
    assert ".source[0]" in result.stderr


def test_paths_edit_by_name(firewall):
    say(firewall, "insert", "policies", '{"name": "web", "action": "permit"}')
    say(firewall, "set", "policies/web/service", "http", "https")
    say(firewall, "move", "policies/web", "--before", "outbound", "--comment", "a\x1b[2J")
    assert firewall.ask("show", "config", "policies")["config"][0]["service"] == ["http", "https"]
    assert "a\\x1b[2J" in say(firewall, "history")
    say(firewall, "delete", "policies/web/")
    assert "- policies/web" in say(firewall, "diff")


def test_restart_and_confirmation_are_named(firewall):
    text = say(firewall, "set", "dataplane/max-sessions", 8192, "--confirm", "5m")
    assert "dataplane/max-sessions takes effect only after a restart" in text
    assert "turnpike confirm" in text
    say(firewall, "confirm")
    assert firewall.status()["confirm-by"] is None


def test_edit_commits_and_leaves_no_draft(firewall, tmp_path):
    output_of(edit(firewall, tmp_path, "sed -i s/permit/deny/"))
    assert say(firewall, "show", "config", "policies/outbound/action") == '"deny"\n'
    assert not list(tmp_path.iterdir())


def test_edit_keeps_the_work_if_another_commit_came_first(firewall, tmp_path):
    rival = f"{TURNPIKE} set policies/outbound/action reject --state-dir {firewall.state_dir}"
    result = edit(firewall, tmp_path, f"{rival}; sed -i s/permit/deny/")
    draft = Path(result.stderr.split()[-1])
    assert result.returncode == 1
    assert "deny" in draft.read_text()
    assert draft.stat().st_mode & 0o777 == 0o600


def test_without_a_data_plane_a_commit_is_only_stored(firewall, tmp_path):
    def alone(*words):
        return run(TURNPIKE, *words, "--state-dir", tmp_path)

    shutil.copytree(firewall.state_dir / "revisions", tmp_path / "revisions")
    control = subprocess.Popen([BUILD / "turnpiked", "--state-dir", tmp_path])
    try:
        wait_until(lambda: alone("status").returncode == 0, "turnpiked to answer")
        change = ("set", "ports/lan/device", "net_memif0,secret=hunter2")
        assert "not checked" in output_of(alone(*change, "--preview"))
        assert "not yet in force" in output_of(alone(*change))
        bundle = json_of(alone("support-bundle", "--out", "-"))
    finally:
        stop(control)
    assert bundle["missing"]["routes"] == "the data plane is down"
    assert bundle["config"]["config"]["ports"]["lan"]["device"] == "net_memif0,secret=<redacted>"
