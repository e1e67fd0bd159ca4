"""The two daemons on null ports, without a supervisor, and a client of their socket."""

import contextlib
import json
import signal
import socket
import subprocess

from lab.network import OUTBOUND, null_config
from lab.programs import BUILD, stop
from lab.waiting import PATIENCE, wait_until

INVALID_PARAMS, UNAVAILABLE, INVALID, CONFLICT, FORBIDDEN = -32602, -32001, -32002, -32003, -32004


def with_policies(prefix, count=1, **sections):
    policies = [OUTBOUND | {"name": f"{prefix}{number}"} for number in range(count)]
    return null_config(policies=policies, **sections)


def request(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + "\n"


class Daemons:
    def __init__(self, state_dir):
        self.state_dir = state_dir
        self.socket = str(state_dir / "control.sock")
        self.processes = {}

    def start(self, program):
        self.processes[program] = subprocess.Popen([BUILD / program, "--state-dir", self.state_dir])
        wait_until(self._answers, "turnpiked")

    def kill(self, program):
        process = self.processes.pop(program)
        process.kill()
        process.wait()

    @contextlib.contextmanager
    def frozen(self):
        self.processes["turnpike-dp"].send_signal(signal.SIGSTOP)
        try:
            self.wait_for("frozen")
            yield
        finally:
            self.processes["turnpike-dp"].send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def sending(self, method, params):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE)
            connection.connect(self.socket)
            connection.sendall(request(method, params).encode())
            with connection.makefile("rb") as lines:
                yield map(json.loads, lines)

    def answer(self, method, **params):
        params = {name.replace("_", "-"): value for name, value in params.items()}
        with self.sending(method, params) as answers:
            return next(answers)

    def call(self, method, **params):
        answer = self.answer(method, **params)
        assert "result" in answer, answer
        return answer["result"]

    def refusal(self, method, **params):
        return self.answer(method, **params)["error"]["code"]

    def wait_for(self, state):
        wait_until(lambda: self.call("status.get")["dataplane"]["state"] == state, state)

    def settled(self):
        """The stored configuration, once the data plane is seen to run it."""
        stored = self.call("config.get")
        wait_until(lambda: self.call("status.get")["revision"] == stored["revision"], "activation")
        running = [policy["name"] for policy in self.call("policies.list")["policies"][:-1]]
        assert running == [policy["name"] for policy in stored["config"]["policies"]]
        return stored["config"]

    def _answers(self):
        with contextlib.suppress(ConnectionError, FileNotFoundError):
            return self.call("status.get")
        return None


@contextlib.contextmanager
def running(state_dir, config):
    daemons = Daemons(state_dir)
    try:
        daemons.start("turnpiked")
        daemons.call("config.commit", config=config)
        daemons.start("turnpike-dp")
        daemons.wait_for("forwarding")
        yield daemons
    finally:
        statuses = [stop(process) for process in reversed(daemons.processes.values())]
    assert not any(statuses)
