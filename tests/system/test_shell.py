"""The shell, and the completion that it shares with bash."""

import os
import pty
import select
import subprocess

import pytest

from lab.programs import TURNPIKE, output_of, run, stop
from lab.waiting import PATIENCE


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--pre", "--preview"),
        ("policies/o", "policies/outbound/"),
        ("policies/outbound --before ", "outbound"),
    ],
)
def test_completion_knows_options_and_paths(firewall, words, expected):
    result = run(TURNPIKE, "complete", "move", "--state-dir", firewall.state_dir, *words.split(" "))
    assert output_of(result).split() == [expected]


def test_piped_commands_go_on_after_a_failure(firewall):
    command = [TURNPIKE, "--state-dir", firewall.state_dir]
    lines = "stauts\n# A comment.\nshow config 'policies/outbound/action'\nexit\nstatus\n"
    result = subprocess.run(command, input=lines, text=True, capture_output=True, check=False)
    assert (result.returncode, result.stdout) == (2, '"permit"\n')


def test_terminal_completes_and_keeps_history(firewall, tmp_path):
    def read_until(text):
        seen = b""
        while not seen.endswith(text):
            assert select.select([ours], [], [], PATIENCE)[0], seen
            seen += os.read(ours, 1)

    ours, theirs = pty.openpty()
    command = [TURNPIKE, "--state-dir", firewall.state_dir]
    environment = os.environ | {"HOME": str(tmp_path), "TERM": "dumb"}
    shell = subprocess.Popen(command, stdin=theirs, stdout=theirs, env=environment)
    try:
        read_until(b"turnpike> ")
        os.write(ours, b"sh\tpol\t\n")
        read_until(b"outbound")
        read_until(b"turnpike> ")
        os.write(ours, b"exit\n")
        assert shell.wait(PATIENCE) == 0
    finally:
        stop(shell)
        os.close(ours)
        os.close(theirs)
    assert "policies" in (tmp_path / ".turnpike_history").read_text()
