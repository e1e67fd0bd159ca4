"""One instance of Turnpike, driven as a user would: through `turnpike run` and the commands."""

import contextlib
import json
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

from lab.programs import TURNPIKE, json_of, run, stop
from lab.waiting import wait_until

ROUTER_LOOKS_EVERY = 0.01


class Firewall:
    def __init__(self, chassis):
        self.chassis = chassis
        self.folder = Path(tempfile.mkdtemp(prefix="turnpike-"))
        self.state_dir = self.folder / "state"
        self.config_file = self.folder / "config.json"
        self.log = self.folder / "log"
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Also holds, for every test, that the firewall was still running and stops cleanly."""
        try:
            if self.process:
                assert self.stop() == 0, self.log.read_text()
        finally:
            shutil.rmtree(self.folder)

    def start(self, config=None):
        """Without a configuration, runs the newest stored revision."""
        command = [TURNPIKE, "run", "--state-dir", self.state_dir]
        if config:
            self.config_file.write_text(json.dumps(config))
            command.append(self.config_file)
        self.process = self.chassis.start(*command, log=self.log)
        wait_until(self._is_ready, "turnpike: ready")

    def stop(self):
        process, self.process = self.process, None
        return stop(process)

    def command(self, *words):
        return run(TURNPIKE, *words, "--state-dir", self.state_dir)

    def ask(self, *words):
        return json_of(self.command(*words, "--json"))

    def status(self):
        return self.ask("status")

    def wait_for_tunnels(self, *names):
        """A tap's link can come up after the start, and tunnels may be down for it meanwhile."""

        def links():
            return {port["link"] for port in self.ask("show", "ports")["ports"]}

        def tunnels_up():
            tunnels = self.ask("show", "tunnels")["tunnels"]
            return {tunnel["name"] for tunnel in tunnels if tunnel["state"] == "up"}

        wait_until(lambda: links() == {"up"}, "the firewall to see its links")
        # Until the router has seen them too, a tunnel that is up could yet go down.
        time.sleep(2 * ROUTER_LOOKS_EVERY)
        wait_until(lambda: tunnels_up() >= set(names), "a way to the peers")

    def drops(self):
        drops = self.ask("show", "drops")["drops"]
        return Counter({drop["reason"]: drop["packets"] for drop in drops})

    def session(self, conversation):
        """The one session that carries a conversation."""
        [session] = [
            session
            for session in self.ask("show", "sessions")["sessions"]
            if session["original"].get("source-port") == conversation.source.port
            and session["original"]["source"] == conversation.source.address
        ]
        return session

    @contextlib.contextmanager
    def dropping(self, reason):
        """Holds that what the block sends is dropped, and counted under `reason`."""
        before = self.drops()[reason]
        yield
        wait_until(lambda: self.drops()[reason] > before, f"a drop counted as {reason}")

    def _is_ready(self):
        assert self.process.poll() is None, f"turnpike run ended:\n{self.log.read_text()}"
        return "turnpike: ready" in self.log.read_text()
