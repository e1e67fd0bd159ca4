"""The control socket, used well and badly by a script."""

import contextlib
import json
import socket

import pytest

from lab.waiting import PATIENCE

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD = -32700, -32600, -32601


def request(method, number=1):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method}).encode() + b"\n"


@pytest.fixture
def connection(firewall):
    with socket.socket(socket.AF_UNIX) as made:
        made.settimeout(PATIENCE)
        made.connect(str(firewall.state_dir / "control.sock"))
        yield made


@pytest.fixture
def answers(connection):
    with connection.makefile("rb") as lines:
        yield map(json.loads, lines)


def test_requests_sent_together_are_each_answered(connection, answers, config):
    connection.sendall(request("status.get", 1) + request("config.get", 2))
    results = {answer["id"]: answer["result"] for answer in (next(answers), next(answers))}
    assert results[1]["sessions"]["max"] == config["dataplane"]["max-sessions"]
    assert results[2]["config"] == config


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"status\n", PARSE_ERROR),
        (b"\xff\x00\xfe\n", PARSE_ERROR),
        (b"42\n", INVALID_REQUEST),
        (b'{"jsonrpc": "2.0", "id": 1}\n', INVALID_REQUEST),
        (request("status.forget"), NO_SUCH_METHOD),
    ],
)
def test_bad_request_gets_its_error_and_the_connection_lives(connection, answers, line, code):
    connection.sendall(line)
    assert next(answers)["error"]["code"] == code
    connection.sendall(request("status.get"))
    assert "result" in next(answers)


def test_stalled_client_holds_up_nobody(firewall, connection, answers):
    line = request("status.get")
    connection.sendall(line[:10])
    assert firewall.status()["dataplane"]["state"] == "forwarding"
    connection.sendall(line[10:])
    assert "result" in next(answers)


def test_client_that_leaves_without_reading_does_no_harm(firewall, connection):
    daemon = firewall.status()["control"]["pid"]
    with contextlib.closing(connection):
        connection.sendall(request("status.get") * 200)
    assert firewall.status()["control"]["pid"] == daemon
