"""What `meson install` leaves, used from outside the checkout. This plays systemd's part: it starts
the daemons as their units say, and holds their system calls against what the units allow.

TURNPIKE_UNPACKED names an unpacked Debian package to test instead."""

import contextlib
import json
import os
import re
import shlex
import signal
import tempfile
from pathlib import Path

import pytest

from lab.network import SERVER, WAN, Network, lab_config, null_config
from lab.programs import BUILD, ROOT, faults_in_units, json_of, output_of, run
from lab.waiting import PATIENCE, wait_until

SERVICE_USER, STRANGER = 64901, 64902


class Installation:
    def __init__(self, root):
        self.root = root
        [self.turnpike] = root.rglob("bin/turnpike")
        [target] = root.rglob("turnpike.target")
        self.prefix, self.units = self.turnpike.parents[1], target.parent

    def moved(self, path):
        return self.root / Path(path).relative_to("/")

    def setting(self, unit, key):
        """The words of each line that sets `key`."""
        text = (self.units / unit).read_text()
        return [shlex.split(value) for value in re.findall(f"^{key}=(.*)$", text, re.MULTILINE)]

    def words(self, unit, key):
        return {word for line in self.setting(unit, key) for word in line}

    def allowed_calls(self, unit):
        allowed = set()
        for first, *others in self.setting(unit, "SystemCallFilter"):
            calls = system_calls([first.removeprefix("~"), *others])
            allowed = allowed - calls if first.startswith("~") else allowed | calls
        return allowed


def system_calls(names):
    """Expands systemd's groups, such as @system-service."""
    calls = {name for name in names if not name.startswith("@")}
    for group in set(names) - calls:
        listing = output_of(run("systemd-analyze", "syscall-filter", group))
        calls |= system_calls(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
    return calls


class Services:
    """Both daemons on one state folder, made as tmpfiles.d says."""

    def __init__(self, installation, chassis, folder):
        self.installation, self.chassis, self.folder = installation, chassis, folder
        self.state_dir = folder / "state"
        self.state_dir.mkdir()
        rules = (installation.prefix / "lib/tmpfiles.d/turnpike.conf").read_text()
        self.state_dir.chmod(int(re.search(r"^d /var/lib/turnpike (\d+)", rules, re.M)[1], 8))
        os.chown(self.state_dir, SERVICE_USER, SERVICE_USER)

    @contextlib.contextmanager
    def running(self, unit):
        log, trace = self.folder / f"{unit}.log", self.folder / f"{unit}.trace"
        trace.unlink(missing_ok=True)  # Its first word must be this run's process id.
        [[program]] = self.installation.setting(unit, "ExecStart")
        [[umask]] = self.installation.setting(unit, "UMask")
        tracer = self.chassis.start(
            *("strace", "--follow-forks", "--signal=none", f"--output={trace}"),
            *("setpriv", *self._privileges(unit), self.installation.moved(program)),
            *("--state-dir", self.state_dir),
            log=log,
            cwd="/",
            umask=int(umask, 8),
            env=os.environ | {"RUNTIME_DIRECTORY": str(self.folder)},
        )
        pid = int(wait_until(lambda: trace.exists() and trace.read_text(), unit).split()[0])
        try:
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
            assert tracer.wait(PATIENCE) == 0, log.read_text()
        self._hold_to_filters(unit, trace.read_text().rpartition("execve(")[2])

    def command(self, *words, **identity):
        turnpike = self.installation.turnpike
        return run(turnpike, *words, "--state-dir", self.state_dir, cwd="/", **identity)

    def commit(self, config):
        file = self.folder / "config.json"
        file.write_text(json.dumps(config))
        return json_of(self.command("commit", file, "--json"))

    def wait_for(self, state):
        def reached():
            answer = self.command("status", "--json").stdout
            return answer and json.loads(answer)["dataplane"]["state"] == state

        wait_until(reached, f"the data plane to be {state}")

    def _privileges(self, unit):
        names = self.installation.words(unit, "CapabilityBoundingSet")
        kept = "".join(f",+{name.removeprefix('CAP_').lower()}" for name in names)
        user = SERVICE_USER if self.installation.setting(unit, "User") else 0
        identity = [f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        return [*identity, "--no-new-privs", f"--bounding-set=-all{kept}"]

    def _hold_to_filters(self, unit, trace):
        calls = set(re.findall(r"^\d+ +(\w+)\(", trace, re.MULTILINE))
        assert "socket" in calls
        # A driver tries iopl as it loads, and does without.
        assert calls - self.installation.allowed_calls(unit) <= {"iopl"}
        families = set(re.findall(r" socket\((AF_\w+)", trace))
        assert families <= self.installation.words(unit, "RestrictAddressFamilies")
        assert "PROT_WRITE|PROT_EXEC" not in trace


@contextlib.contextmanager
def public_folder():
    """Pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="turnpike-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def installation(root):
    if unpacked := os.environ.get("TURNPIKE_UNPACKED"):
        yield Installation(Path(unpacked))
        return
    with public_folder() as destination:
        output_of(run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", destination))
        yield Installation(destination)


@pytest.fixture
def services(installation, network):
    with public_folder() as folder:
        yield Services(installation, network.chassis, folder)


def test_a_new_installation_takes_its_first_commit_and_then_forwards(services, network):
    [[pattern]] = services.installation.setting("turnpike-configured.path", "PathExistsGlob")
    revisions = str(Path(pattern).relative_to("/var/lib/turnpike"))
    with services.running("turnpiked.service"):
        services.wait_for("down")
        assert not list(services.state_dir.glob(revisions))
        assert services.commit(lab_config())["revision"] == 1
        assert list(services.state_dir.glob(revisions))

        with services.running("turnpike-dp.service"):
            services.wait_for("forwarding")
            network.wait_for_links()
            assert network.client.ping(SERVER[4])
            assert services.commit(lab_config(policies=[]))["ended"]["count"] == 1
            assert {file.lstat().st_uid for file in services.state_dir.rglob("*")} == {SERVICE_USER}


def test_each_daemon_restarts_without_the_other(services):
    with contextlib.ExitStack() as dataplane:
        with services.running("turnpiked.service"):
            services.wait_for("down")
            services.commit(null_config())
            dataplane.enter_context(services.running("turnpike-dp.service"))
            services.wait_for("forwarding")
        with services.running("turnpiked.service"):
            services.wait_for("forwarding")
            dataplane.close()
            services.wait_for("down")
            with services.running("turnpike-dp.service"):
                services.wait_for("forwarding")


def test_a_user_outside_the_groups_is_refused(services):
    with services.running("turnpiked.service"):
        services.wait_for("down")
        refused = services.command("history", user=STRANGER, group=STRANGER, extra_groups=[])
        assert refused.returncode != 0
        assert "permitted" in refused.stderr


def test_the_capabilities_suffice_for_af_xdp(installation):
    with Network(taps=False) as network, public_folder() as folder:
        services = Services(installation, network.chassis, folder)
        with services.running("turnpiked.service"):
            services.wait_for("down")
            config = lab_config(device="net_af_xdp{index},iface={port}")
            # With settings, a port does not start unless its shield does.
            config["ports"]["wan"]["xdp"] = {"management": {"addresses": ["203.0.113.10"]}}
            services.commit(config)
            with services.running("turnpike-dp.service"):
                services.wait_for("forwarding")
                assert network.client.ping(SERVER[4])


def test_the_capabilities_and_filters_suffice_for_charon(services):
    config = null_config()
    ike = {"pre-shared-key": "not a secret", "initiate": False}
    tunnel = {"interface": WAN.interface, "peer": SERVER[4], "ike": ike}
    config["interfaces"]["branch"] = {"zone": "dmz", "tunnel": tunnel}

    def is_loaded():
        [shown] = json_of(services.command("show", "tunnels", "--json"))["tunnels"]
        return "waiting for the peer" in shown["reason"]

    with services.running("turnpiked.service"):
        services.wait_for("down")
        services.commit(config)
        with services.running("turnpike-dp.service"):
            services.wait_for("forwarding")
            wait_until(is_loaded, "charon to know the tunnel")


def test_systemd_finds_no_fault_in_the_units(installation, tmp_path):
    """The copies name the programs and man pages where DESTDIR put them."""
    for unit in installation.units.iterdir():
        moved = unit.read_text().replace('ExecStart="', f'ExecStart="{installation.root}')
        (tmp_path / unit.name).write_text(moved)
    assert faults_in_units(*tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("unit", "tenths"), [("turnpiked.service", 15), ("turnpike-dp.service", 41)]
)
def test_exposure_stays_low(installation, unit, tenths):
    file = installation.units / unit
    output_of(run("systemd-analyze", "security", "--offline=yes", f"--threshold={tenths}", file))


def test_the_user_the_groups_and_the_folders_are_made(installation, tmp_path):
    (tmp_path / "etc").mkdir()
    for tool, *options in (["sysusers"], ["tmpfiles", "--create"]):
        rules = installation.prefix / f"lib/{tool}.d/turnpike.conf"
        output_of(run(f"systemd-{tool}", f"--root={tmp_path}", *options, rules))

    [user] = (tmp_path / "etc/passwd").read_text().splitlines()
    groups = {line.split(":")[0] for line in (tmp_path / "etc/group").read_text().splitlines()}
    assert groups == {"turnpike", "turnpike-admin"}
    for folder in ("var/lib/turnpike", "var/log/turnpike"):
        assert (tmp_path / folder).stat().st_uid == int(user.split(":")[2])


def test_logrotate_moves_the_event_log_aside(installation, tmp_path):
    [installed] = installation.root.rglob("logrotate.d/turnpike")
    rule = installed.read_text().replace("/var/", f"{tmp_path}/")
    (tmp_path / "rule").write_text(rule.replace("su turnpike turnpike", "su root root"))
    log = tmp_path / "lib/turnpike/events.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text("{}\n")
    output_of(run("logrotate", "--force", "--state", tmp_path / "state", tmp_path / "rule"))
    assert [file.name for file in log.parent.iterdir()] == ["events.jsonl.1"]


@pytest.mark.parametrize("page", ["turnpike.1", "turnpike.json.5", "turnpiked.8", "turnpike-dp.8"])
def test_a_man_page_is_clean_and_names_files_that_exist(installation, page, tmp_path):
    [installed] = installation.prefix.glob(f"share/man/man{page[-1]}/{page}*")
    file = tmp_path / page
    file.write_text(output_of(run("zcat", "--force", installed)))
    result = run("groff", "-man", "-ww", "-Tutf8", "-P-cbou", file)
    assert result.stderr == ""
    assert re.search(rf"NAME\s+{page[:-2]} ", output_of(result))
    for path in re.findall(r"^\.I (\S+/share/doc/\S+)", file.read_text(), re.MULTILINE):
        assert installation.moved(path).exists()


def test_the_installed_examples_are_valid(installation):
    examples = list((installation.prefix / "share/doc/turnpike/examples").glob("*.json"))
    assert len(examples) == len(list(ROOT.glob("conf/*.json")))
    for example in examples:
        output_of(run(installation.turnpike, "check", example, cwd="/"))


@pytest.mark.parametrize(
    ("line", "candidates"),
    [
        ("turnpike sta", ["status"]),
        ("turnpike show ses", ["sessions"]),
        ("turnpike check /us", ["/usr/"]),
        ("turnpike --version x", []),
    ],
)
def test_bash_completes(installation, line, candidates):
    script = """source "$1"; COMP_LINE=$3 COMP_POINT=${#3}
        _turnpike "$2" "${3##* }"; echo "${COMPREPLY[@]}" """
    completion = installation.prefix / "share/bash-completion/completions/turnpike"
    result = run("bash", "-c", script, "bash", completion, installation.turnpike, line, cwd="/")
    assert output_of(result).split() == candidates
