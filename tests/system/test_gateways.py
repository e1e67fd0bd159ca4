"""The gateways between real programs: vsftpd and curl, tftpd-hpa and its client, and SIPp."""

import contextlib
import json
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from lab.host import Host
from lab.network import BACKEND, CLIENT, DMZ, OUTSIDE, SERVER, lab_config
from lab.programs import output_of, run, stop
from lab.traffic import Tcp
from lab.waiting import PATIENCE, wait_until

pytestmark = pytest.mark.usefixtures("firewall")

PUBLISHED = {4: "203.0.113.80", 6: "2001:db8:b::80"}
CONTENT = random.Random(1).randbytes(200_000)
FTP_MODES = {
    "PORT": ["--ftp-port", "-", "--disable-eprt"],
    "EPRT": ["--ftp-port", "-"],
    "PASV": ["--disable-epsv", "--no-ftp-skip-pasv-ip"],
    "EPSV": [],
}


class Scene(NamedTuple):
    """Each host's own address, and the one by which the other knows it."""

    version: int
    client: Host
    client_address: str
    seen_client: str
    server: Host
    server_address: str
    seen_server: str


def bracketed(address):
    return f"[{address}]" if ":" in address else address


@pytest.fixture(scope="module")
def config():
    published = [
        {"name": f"in{v}", "destination": [PUBLISHED[v]], "translate": {"address": BACKEND[v]}}
        for v in PUBLISHED
    ]
    return lab_config(
        policies=[{"name": "gated", "service": ["ftp", "tftp", "sip"], "action": "permit"}],
        nat={
            "source": [{"name": "out", "from": ["trust"], "translate": "interface"}],
            "destination": published,
        },
    )


@pytest.fixture(params=["client-nat", "server-nat", "both-nat"])
def scene(request, network, firewall, version):
    ends = {
        "client-nat": (network.client, CLIENT[version], OUTSIDE[version]),
        "server-nat": (network.server, SERVER[version], SERVER[version]),
        "both-nat": (network.client, CLIENT[version], DMZ.address(version, 1)),
    }[request.param]
    firewall.ask("clear", "sessions", "--all")
    if request.param == "client-nat":
        return Scene(version, *ends, network.server, SERVER[version], SERVER[version])
    return Scene(version, *ends, network.backend, BACKEND[version], PUBLISHED[version])


@pytest.fixture
def folder():
    """The servers give up root, and must still be able to read it."""
    with tempfile.TemporaryDirectory(prefix="turnpike-") as name:
        made = Path(name)
        made.chmod(0o755)
        (made / "file").write_bytes(CONTENT)
        (made / "file").chmod(0o644)
        yield made


@contextlib.contextmanager
def serving(host, port, folder, *command):
    log = folder / "server.log"
    process = host.start(*command, log=log, cwd=folder)

    def listens():
        assert process.poll() is None, log.read_text()
        return output_of(host.run("ss", "-Hltun", f"sport = :{port}"))

    try:
        wait_until(listens, f"{command[0]} to listen")
        yield process
    finally:
        stop(process)


def vsftpd(host, version, folder):
    settings = {
        "listen": "YES" if version == 4 else "NO",
        "listen_ipv6": "YES" if version == 6 else "NO",
        "anonymous_enable": "YES",
        "anon_root": folder,
        "no_anon_password": "YES",
        "secure_chroot_dir": folder,
        "connect_from_port_20": "YES" if version == 4 else "NO",
    }
    file = folder / "vsftpd.conf"
    file.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    return serving(host, 21, folder, "vsftpd", file)


def admitted(firewall, gateway):
    sessions = firewall.ask("show", "sessions")["sessions"]
    return [session for session in sessions if session["gateway"] == gateway]


def is_express(session):
    return session["to-server"]["express"] and session["to-client"]["express"]


def test_ftp_fetches_files_in_every_mode(firewall, scene, folder):
    modes = list(FTP_MODES) if scene.version == 4 else ["EPRT", "EPSV"]
    url = f"ftp://{bracketed(scene.seen_server)}/file"
    before = firewall.status()
    with vsftpd(scene.server, scene.version, folder):
        for mode in modes:
            copies = [folder / f"{mode}-{number}" for number in range(2)]
            targets = [word for copy in copies for word in (url, "--output", copy)]
            curl = ["curl", "--verbose", "--noproxy", "*", "--max-time", PATIENCE]
            result = scene.client.run(*curl, *FTP_MODES[mode], *targets)
            output_of(result)
            assert [name for name in FTP_MODES if f"> {name}" in result.stderr] == [mode]
            assert all(copy.read_bytes() == CONTENT for copy in copies)
    after = firewall.status()
    assert after["inspection"]["arrived"] - before["inspection"]["arrived"] == 2 * len(modes)
    assert after["inspection"]["bytes"] - before["inspection"]["bytes"] < len(CONTENT)
    assert after["packets"]["express"] > before["packets"]["express"]


def test_tftp_reads_and_writes(firewall, scene, folder):
    (folder / "small").write_bytes(CONTENT[:5000])
    address = f"{bracketed(scene.server_address)}:69"
    daemon = ["in.tftpd", f"-{scene.version}", "-Lcs", "-u", "root", "-a", address, folder]
    client = ["tftp", f"-{scene.version}", "-m", "binary", scene.seen_server, "-c"]
    with serving(scene.server, 69, folder, *daemon):
        output_of(scene.client.run(*client, "put", folder / "small", "written"))
        wait_until(lambda: (folder / "written").stat().st_size == 5000, "the file to be stored")
        output_of(scene.client.run(*client, "get", "written", folder / "read"))
    assert (folder / "read").read_bytes() == CONTENT[:5000]
    assert [is_express(session) for session in admitted(firewall, "tftp")] == [True, True]


def short_call(folder):
    """SIPp's own caller, which plays its recording for a moment only."""
    scenario = run("sipp", "-sd", "uac_pcap").stdout.replace('"pcap/', '"/usr/share/sip-tester/')
    file = folder / "caller.xml"
    file.write_text(scenario.replace('"8000"', '"300"').replace('"1000"', '"200"'))
    return file


def sipp(address, transport, media_port, trace):
    return [
        *("sipp", "-nostdin", "-m", 1, "-t", transport, "-timeout", PATIENCE, "-timeout_error"),
        *("-i", address, "-p", 5060, "-mi", address, "-mp", media_port),
        *("-cid_str", "%u-%p@test", "-trace_msg", "-message_file", trace),
    ]


@pytest.mark.parametrize("transport", ["u1", "t1"], ids=["udp", "tcp"])
def test_sip_call_carries_its_rtp(firewall, scene, folder, transport):
    traces = folder / "caller.log", folder / "callee.log"
    caller = sipp(scene.client_address, transport, 6000, traces[0])
    callee = sipp(scene.server_address, transport, 7000, traces[1])
    with serving(scene.server, 5060, folder, *callee, "-sn", "uas", "-rtp_echo"):
        to = f"{bracketed(scene.seen_server)}:5060"
        output_of(scene.client.run(*caller, "-sf", short_call(folder), to))
    assert f"c=IN IP{scene.version} {scene.seen_server}\n" in traces[0].read_text()
    assert f"c=IN IP{scene.version} {bracketed(scene.seen_client)}\n" in traces[1].read_text()
    wait_until(lambda: any(s["to-client"]["packets"] for s in admitted(firewall, "sip")), "an echo")
    [media] = admitted(firewall, "sip")
    assert is_express(media)
    assert firewall.ask("show", "gateways")["expected"] == []


def test_commands_show_what_is_expected_until_the_gateway_is_off(network, firewall, config):
    command = b"EPRT |1|%s|4000|\r\n"
    explained = output_of(firewall.command("explain", "tcp", CLIENT[4], f"{SERVER[4]}:21"))
    assert "ftp reads the session" in explained
    with Tcp(network.client, network.server, (SERVER[4], 21)).open() as talk:
        talk.client.sendall(command % CLIENT[4].encode())
        assert talk.server.recv(100) == command % OUTSIDE[4].encode()
        foreseen = firewall.ask("explain", "tcp", f"{SERVER[4]}:20", f"{OUTSIDE[4]}:4000")
        assert (foreseen["policy"], foreseen["translated"]["destination"]) == ("gated", CLIENT[4])
        [expected] = firewall.ask("show", "gateways")["expected"]
        assert expected["parent"]["source-port"] == talk.source.port
        row = output_of(firewall.command("show", "gateways")).splitlines()[1].split()
        assert row[:5] == ["ftp", "tcp", SERVER[4], f"{OUTSIDE[4]}:4000", f"{CLIENT[4]}:4000"]

        try:
            firewall.config_file.write_text(json.dumps(config | {"gateways": {"ftp": False}}))
            firewall.ask("commit", firewall.config_file)
            assert "No gateway expects" in output_of(firewall.command("show", "gateways"))
            talk.client.sendall(command % CLIENT[4].encode())
            assert talk.server.recv(100) == command % CLIENT[4].encode()
            assert talk.echo(100_000)
            assert is_express(firewall.session(talk))
        finally:
            firewall.config_file.write_text(json.dumps(config))
            firewall.ask("commit", firewall.config_file)
