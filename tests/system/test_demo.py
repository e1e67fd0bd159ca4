"""tools/demo, run as a newcomer would."""

import json
import os
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest

from lab.programs import ROOT, is_running, output_of, run, stop
from lab.waiting import PATIENCE, wait_until

pytestmark = pytest.mark.usefixtures("root")


def namespaces_of(demo):
    return list(Path("/run/netns").glob(f"turnpike-demo-{demo.pid}-*"))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "demo.log"


@pytest.fixture
def demo(log, request):
    with (
        log.open("w") as output,
        subprocess.Popen(
            # A background job ignores SIGINT, and so would all that it starts.
            [
                "env",
                "--default-signal=INT",
                ROOT / "tools/demo",
                getattr(request, "param", "--shell"),
            ],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        # On a fresh machine it installs packages first.
        wait_until(lambda: namespaces_of(process) or process.poll(), "the lab", patience=600)
        yield process
        stop(process)


def test_tour_ends_in_a_shell_inside_the_lab(demo, log):
    demo.communicate(b"ip -brief address show eth0; turnpike show interfaces\n", timeout=120)
    tour, _, shell = log.read_text().partition("You are on the client")
    assert demo.returncode == 0, tour

    assert "3 received" in tour
    assert re.search(r"203\.0\.113\.100 .*GET / .* 200", tour)
    assert "policy-deny" in tour
    assert re.search(r"203\.0\.113\.2\W+5201", tour)
    assert float(re.search(r"packets went express: ([\d.]+)%", tour)[1]) >= 99
    assert "192.0.2.2/24" in shell
    assert "outside" in shell
    assert not namespaces_of(demo)


def test_ctrl_c_leaves_nothing_behind(demo, log):
    wait_until(lambda: "1. Ping" in log.read_text(), "the tour to start")
    pids = [
        int(pid)
        for namespace in namespaces_of(demo)
        for pid in run("ip", "netns", "pids", namespace.name).stdout.split()
    ]
    assert pids

    os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait(PATIENCE) == 130
    assert not namespaces_of(demo)
    assert not any(map(is_running, pids))


@pytest.mark.parametrize("demo", ["--web"], indirect=True)
def test_the_console_is_live_at_the_printed_address(demo, log):
    shown = r"(http://\S+)\s+Sign in as demo, with the password (\w+)"
    url, password = wait_until(lambda: re.search(shown, log.read_text()), "the address").groups()

    def post(path, body, token=""):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        request = urllib.request.Request(url + path, json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)

    token = post("sign-in", {"user": "demo", "password": password})["token"]
    status = {"jsonrpc": "2.0", "id": 1, "method": "status.get"}
    wait_until(lambda: post("rpc", status, token)["result"]["packets"]["express"], "traffic")
    os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait(PATIENCE) == 130
    assert not namespaces_of(demo)
    with pytest.raises(OSError, match="refused"):
        post("rpc", status, token)


def test_a_download_survives_a_kill_of_the_master():
    before = set(Path("/run/netns").glob("turnpike-demo-*"))
    shown = output_of(run(ROOT / "tools/demo", "--ha", timeout=600))
    so_far = int(re.search(r"is killed, after (\d+) bytes", shown)[1])
    assert 0 < so_far < int(re.search(r"All (\d+) bytes arrived intact", shown)[1])
    assert "b, master" in shown
    assert "master-died" in shown
    assert set(Path("/run/netns").glob("turnpike-demo-*")) <= before
