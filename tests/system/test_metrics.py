"""The metrics, as Debian's Prometheus and promtool see them, on the chassis's loopback."""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from lab.countries import write_databases
from lab.network import OUTBOUND, SERVER, lab_config
from lab.programs import ROOT, output_of, run, stop
from lab.traffic import Udp
from lab.waiting import wait_until

PORT, OTHER_PORT, PROMETHEUS_PORT = 9469, 9470, 9090
ALERTS = ROOT / "conf/prometheus-alerts.yml"


@pytest.fixture(scope="module")
def config(network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("countries")
    networks = {"192.0.2.0/24": {"country_code": "FR"}}
    write_databases(folder, {"world.mmdb": {"ip_version": 4, "networks": networks}})
    network.chassis.ip("link set lo up")
    listing = tmp_path_factory.mktemp("feed") / "list"
    listing.write_text("192.0.2.99\n")
    return lab_config(
        policies=[{"name": "refused", "service": ["udp/5001"], "action": "deny"}, OUTBOUND],
        nat={"pools": {"spare": {"addresses": ["203.0.113.64/30"]}}},
        feeds={"spare": {"file": str(listing)}},
        countries={"file": str(folder / "world.mmdb")},
        metrics={"port": PORT},
    )


@contextlib.contextmanager
def connection(network, port=PORT):
    with network.chassis.socket() as client:
        client.connect(("127.0.0.1", port))
        yield client


def exchange(network, request, port=PORT):
    with connection(network, port) as client:
        client.sendall(request.encode())
        response = http.client.HTTPResponse(client)
        response.begin()
        return response.status, response.read().decode()


def get(network, path="/metrics", port=PORT):
    """The page, or None if there is none."""
    with contextlib.suppress(ConnectionRefusedError):
        status, page = exchange(network, f"GET {path} HTTP/1.1\r\nHost: lab\r\n\r\n", port)
        return page if status == 200 else None


def scrape(network):
    lines = [line for line in get(network).splitlines() if not line.startswith("#")]
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}


def commit(firewall, config):
    request = {"jsonrpc": "2.0", "id": 1, "method": "config.commit", "params": {"config": config}}
    with firewall.chassis.socket(socket.AF_UNIX) as client, client.makefile() as answers:
        client.connect(str(firewall.state_dir / "control.sock"))
        client.sendall(f"{json.dumps(request)}\n".encode())
        assert "result" in json.loads(answers.readline())


def test_promtool_accepts_the_page_and_the_manual_lists_it(network, firewall):
    firewall.ask("feed", "refresh", "spare")
    page = get(network)
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
    names = set(re.findall(r"^turnpike_(\w+)", page, re.MULTILINE))
    assert names == set(re.findall(r"^# TYPE turnpike_(\w+)", page, re.MULTILINE))
    assert names <= set(re.findall(r"`(\w+)`", (ROOT / "docs/monitoring.md").read_text()))


@pytest.mark.usefixtures("firewall")
def test_alerts_pass_their_cases_and_use_what_exists(network):
    output_of(run("promtool", "check", "rules", ALERTS))
    output_of(run("promtool", "test", "rules", Path(__file__).with_name("alert_cases.yml")))
    page, alerts = get(network), ALERTS.read_text()
    absent = set(re.findall(r"turnpike_(\w+)", alerts)) - set(re.findall(r"turnpike_(\w+)", page))
    of_a_cluster = re.findall(r"`(cluster_\w+)`", (ROOT / "docs/monitoring.md").read_text())
    assert absent <= set(of_a_cluster)
    for reason in re.search(r'reason=~"(.*)"', alerts)[1].split("|"):
        assert f'reason="{reason}"' in page


def test_prometheus_scrapes_the_traffic(network, firewall, tmp_path):
    def query(expression):
        page = get(network, f"/api/v1/query?query={quote(expression)}", PROMETHEUS_PORT)
        return page and json.loads(page)["data"]["result"]

    job = {"job_name": "turnpike", "static_configs": [{"targets": [f"127.0.0.1:{PORT}"]}]}
    settings = {"global": {"scrape_interval": "2s"}, "scrape_configs": [job]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(settings))
    with (
        Udp(network.client, network.server, (SERVER[4], 5000)).open(),
        Udp(network.client, network.server, (SERVER[4], 5001)) as denied,
        firewall.dropping("policy-deny"),
    ):
        denied.knock()
    prometheus = network.chassis.start(
        "prometheus",
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/data",
        f"--web.listen-address=127.0.0.1:{PROMETHEUS_PORT}",
        log=tmp_path / "log",
    )
    try:
        wait_until(lambda: query("turnpike_scrape_complete == 1"), "a scrape", patience=60)
        assert query('turnpike_drops_total{reason="policy-deny"} == 1')
        assert query("turnpike_sessions == 1")
        sent = 'turnpike_interface_packets_total{zone="untrust",direction="sent"} > 0'
        wait_until(lambda: query(sent), "fresh interface counters")
        assert query('turnpike_pool_addresses{pool="spare"} == 4')
        assert query("count(turnpike_port_up == 1) == 3")
    finally:
        stop(prometheus)


def test_a_scrape_answers_while_the_data_plane_is_frozen(network, firewall):
    pid = firewall.status()["dataplane"]["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        with connection(network) as impatient:
            impatient.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        wait_until(lambda: scrape(network)['turnpike_dataplane_state{state="frozen"}'], "frozen")
        wait_until(lambda: not scrape(network)["turnpike_scrape_complete"], "a partial scrape")
        samples = scrape(network)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert (samples["turnpike_scrape_complete"], samples["turnpike_sessions_limit"]) == (0, 4096)
    wait_until(lambda: scrape(network)["turnpike_scrape_complete"], "a complete scrape")


@pytest.mark.usefixtures("firewall")
@pytest.mark.parametrize(
    ("request_text", "status"),
    [
        ("GET /other HTTP/1.0\r\n\r\n", 404),
        ("DELETE /metrics HTTP/1.0\r\n\r\n", 501),
        ("GET /metrics HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n", 413),
        (f"GET /metrics HTTP/1.0\r\nLong: {'x' * 9000}\r\n\r\n", 400),
        ("nonsense\r\n\r\n", 400),
    ],
    ids=["path", "method", "body", "header", "nonsense"],
)
def test_other_requests_are_refused(network, request_text, status):
    assert exchange(network, request_text)[0] == status


def test_idle_clients_cannot_use_up_descriptors(network, firewall):
    descriptors = Path(f"/proc/{firewall.status()['control']['pid']}/fd")
    with contextlib.ExitStack() as clients:
        for _ in range(200):
            clients.enter_context(connection(network))
        assert get(network)
        assert len(list(descriptors.iterdir())) < 100


def test_a_commit_moves_the_listener_which_waits_for_a_taken_port(network, firewall, config):
    with network.chassis.socket() as occupant:
        occupant.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        occupant.bind(("127.0.0.1", OTHER_PORT))
        occupant.listen()
        commit(firewall, config | {"metrics": {"port": OTHER_PORT}})
        assert firewall.status()["outputs"]["metrics"]["error"] == "Address already in use"
        assert f"cannot listen on 127.0.0.1:{OTHER_PORT}" in firewall.log.read_text()
        assert get(network) is None
    wait_until(lambda: get(network, port=OTHER_PORT), "the new port")

    commit(firewall, {key: value for key, value in config.items() if key != "metrics"})
    assert firewall.status()["outputs"]["metrics"] == {"address": None, "error": None}
    assert get(network, port=OTHER_PORT) is None
    commit(firewall, config)
    assert get(network)
