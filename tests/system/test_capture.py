"""turnpike capture, read back by tcpdump."""

import contextlib
import subprocess

from lab.network import CLIENT, SERVER
from lab.programs import TURNPIKE, output_of, run, stop
from lab.traffic import Udp
from lab.waiting import PATIENCE


@contextlib.contextmanager
def capturing(firewall, *words):
    command = [TURNPIKE, "capture", *words, "--state-dir", firewall.state_dir]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert b"capturing" in process.stderr.readline()
            yield process
        finally:
            stop(process)


def read_back(pcapng):
    result = subprocess.run(["tcpdump", "-nr", "-"], input=pcapng, capture_output=True, check=True)
    return result.stdout.decode().splitlines()


def test_filter_sees_an_open_session_until_a_signal(network, firewall, tmp_path):
    file = tmp_path / "out.pcapng"
    with Udp(network.client, network.server, (SERVER[4], 5000)) as talk:
        assert talk.open().echo()
        with capturing(firewall, "udp", "port", "5000", "-w", file) as process:
            assert talk.echo()
            assert network.client.ping(SERVER[4])
    assert process.returncode == 0
    assert [f"{SERVER[4]}.5000" in line for line in read_back(file.read_bytes())] == [True] * 4
    assert b"outside" in file.read_bytes()


def test_count_ends_a_capture_to_a_pipe(network, firewall):
    with capturing(firewall, "icmp", "--count", "1") as process:
        assert network.client.ping(SERVER[4])
        [line] = read_back(process.communicate(timeout=PATIENCE)[0])
    assert "echo request" in line


def test_closed_pipe_ends_an_idle_capture(firewall):
    with capturing(firewall, "port 1") as process:
        process.stdout.close()
        assert process.wait(PATIENCE) == 0


def test_bad_filter_leaves_the_file_alone(firewall, tmp_path):
    file = tmp_path / "old"
    file.write_text("kept")
    assert firewall.command("capture", "port port", "--out", file).returncode == 1
    assert file.read_text() == "kept"


def test_drops_carry_their_reasons(network, firewall, tmp_path):
    file = tmp_path / "drops.pcapng"
    with firewall.dropping("policy-deny"):
        network.server.ping_in_vain(CLIENT[4])
    output_of(firewall.command("capture", "--drops", "--out", file))
    assert b"dropped: policy-deny" in file.read_bytes()
    assert any("echo request" in line for line in read_back(file.read_bytes()))
    command = f"{TURNPIKE} capture --drops --state-dir {firewall.state_dir}"
    on_terminal = output_of(run("script", "--quiet", "--command", command, "/dev/null"))
    assert f"{SERVER[4]} > {CLIENT[4]} icmp type 8" in on_terminal
