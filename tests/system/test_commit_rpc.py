"""The methods that change the configuration, and who may call them."""

import contextlib
import json
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from daemons import (
    CONFLICT,
    FORBIDDEN,
    INVALID,
    INVALID_PARAMS,
    UNAVAILABLE,
    request,
    running,
    with_policies,
)
from lab.network import OUTBOUND
from lab.programs import json_of, run
from lab.waiting import wait_until

ADMINS, READERS, NOBODY = 61001, 61002, 61003
FIRST = with_policies("p", 2, management={"admin-group": str(ADMINS), "reader-group": str(READERS)})
SECOND = FIRST | {"policies": [OUTBOUND]}

CLIENT = """
import socket, sys
connections = [socket.socket(socket.AF_UNIX) for _ in range(int(sys.argv[3]))]
for connection in connections:
    connection.connect(sys.argv[1])
connection.sendall(sys.argv[2].encode())
print(connection.makefile().readline())
"""


@pytest.fixture
def daemons(root):
    with tempfile.TemporaryDirectory(prefix="turnpike-") as folder:
        Path(folder).chmod(0o751)
        with running(Path(folder), FIRST) as made:
            yield made


def answer_as(daemons, group, method, connections=1, **params):
    user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", f"--groups={group}"]
    client = [sys.executable, "-c", CLIENT, daemons.socket, request(method, params), connections]
    return json_of(run(*user, *client))


def test_edits_take_effect_and_roll_back(daemons):
    daemons.call("config.insert", path="policies", value=OUTBOUND | {"name": "new"}, before="p1")
    daemons.call("config.move", path="policies/p0", after="p1")
    daemons.call("config.delete", path="policies/p1")
    result = daemons.call("config.set", path="policies/new/action", value="deny", comment="why")
    assert (result["revision"], result["applied"]) == (5, True)
    assert [policy["name"] for policy in daemons.settled()["policies"]] == ["new", "p0"]
    assert daemons.call("config.diff")["changes"] == result["changes"]
    [entry] = daemons.call("config.history", limit=1)["revisions"]
    assert (entry["user"], entry["comment"]) == ("root", "why")
    daemons.call("config.rollback", to=1)
    assert daemons.settled() == FIRST


def test_previews_and_refusals_store_nothing(daemons):
    assert daemons.call("config.commit", config=SECOND, preview=True)["changed"]
    assert daemons.call("config.commit", config=FIRST, preview=True)["shadowed"][0]["rule"] == "p1"
    assert not daemons.call("config.commit", config=FIRST)["changed"]
    error = daemons.answer("config.set", path="policies/p0/action", value="maybe")["error"]
    assert (error["code"], len(error["data"]["problems"])) == (INVALID, 1)
    assert daemons.refusal("config.commit", config=SECOND, confirm="5") == INVALID_PARAMS
    assert daemons.refusal("config.commit") == INVALID_PARAMS
    assert daemons.call("config.get")["revision"] == 1


def test_one_of_two_changes_with_the_same_base_wins(daemons):
    change = {"config": SECOND, "based-on": 1}
    with (
        daemons.sending("config.commit", change) as one,
        daemons.sending("config.commit", change) as other,
    ):
        codes = {next(answers).get("error", {}).get("code") for answers in (one, other)}
    assert codes == {None, CONFLICT}


def test_deadline_and_confirmation_survive_a_restart(daemons):
    deadline = daemons.call("config.commit", config=SECOND, confirm="1h")["confirm-by"]
    daemons.kill("turnpiked")
    daemons.start("turnpiked")
    assert daemons.call("status.get")["confirm-by"] == deadline
    assert daemons.refusal("config.commit", config=FIRST) == CONFLICT
    assert daemons.refusal("config.confirm", revision=1) == CONFLICT
    assert daemons.call("config.confirm") == {"revision": 2}
    daemons.call("config.commit", config=FIRST, confirm="1h")
    daemons.call("config.delete", path="policies/p0", confirm="1s")
    daemons.kill("turnpiked")
    daemons.start("turnpiked")
    wait_until(lambda: daemons.call("status.get")["confirm-by"] is None, "the rollback")
    assert daemons.settled() == SECOND
    assert daemons.refusal("config.confirm") == CONFLICT
    assert daemons.refusal("config.rollback") == CONFLICT


def test_frozen_data_plane_takes_only_a_rollback_and_a_dead_one_any_change(daemons):
    daemons.call("config.commit", config=SECOND)
    with daemons.frozen():
        assert daemons.refusal("sessions.list") == UNAVAILABLE
        assert daemons.refusal("config.commit", config=FIRST) == UNAVAILABLE
        assert not daemons.call("config.rollback")["applied"]
    daemons.wait_for("forwarding")
    assert daemons.settled() == FIRST
    daemons.kill("turnpike-dp")
    assert not daemons.call("config.commit", config=SECOND)["applied"]
    daemons.start("turnpike-dp")
    assert daemons.settled() == SECOND


def test_groups_decide_what_a_user_may_do(daemons):
    assert answer_as(daemons, NOBODY, "status.get")["error"]["code"] == FORBIDDEN
    assert answer_as(daemons, READERS, "config.get")["result"]["config"] == FIRST
    for method in daemons.call("rpc.discover")["methods"]:
        code = answer_as(daemons, READERS, method["name"]).get("error", {}).get("code")
        assert (code == FORBIDDEN) == (method["x-access"] == "admin")
    assert answer_as(daemons, ADMINS, "config.commit", config=SECOND)["result"]["applied"]
    assert daemons.call("config.history")["revisions"][0]["user"] == str(NOBODY)
    assert (daemons.state_dir / "dataplane.sock").stat().st_mode & 0o777 == 0o600


def test_readers_see_no_secret(daemons):
    port = next(iter(FIRST["ports"]))
    daemons.call("config.set", path=f"ports/{port}/device", value="net_memif0,secret=sesame")
    for method in ("config.get", "config.diff"):
        assert "sesame" in json.dumps(daemons.call(method))
        assert "sesame" not in json.dumps(answer_as(daemons, READERS, method)["result"])


def test_readers_do_not_displace_a_stalled_administrator(daemons):
    line = request("status.get", {}).encode()
    with contextlib.closing(socket.socket(socket.AF_UNIX)) as stalled:
        stalled.connect(daemons.socket)
        stalled.sendall(line[:10])
        assert "result" in answer_as(daemons, READERS, "status.get", connections=100)
        stalled.sendall(line[10:])
        assert b'"result"' in stalled.recv(100)
