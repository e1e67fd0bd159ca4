"""The methods over HTTP and HTTPS, and who may call them."""

import contextlib
import json
import select

import pytest

from lab.console import PASSWORD, Client, paused, request
from lab.network import SERVER, lab_config
from lab.pair import PairNetwork, pair_config
from lab.portal import set_account
from lab.programs import output_of
from lab.traffic import Udp
from lab.waiting import wait_until

NOT_PERMITTED, INVALID_REQUEST = -32004, -32600
UDP_TIMEOUT = {"path": "flow/timeouts/udp", "value": 77}


@pytest.fixture(scope="module")
def config():
    return lab_config(console={})


@pytest.fixture
def client(network, firewall):
    """Makes one, with a new token if it is to have a role."""
    names = []

    def make(role=None, *options):
        names.append(f"{role}{len(names)}")
        words = ("token", "add", names[-1], "--role", role, *options)
        return Client(network.chassis, role and output_of(firewall.command(*words)).strip())

    network.chassis.ip("link set lo up")
    wait_until(make().is_listened_to, "the console")
    yield make
    for name in names:
        firewall.command("token", "remove", name)


def test_a_token_has_its_role_until_it_is_removed(client, firewall):
    admin, reader = client("admin"), client("reader")
    assert reader.call("config.set", UDP_TIMEOUT)["error"]["code"] == NOT_PERMITTED
    assert reader.call("tokens.add", {"name": "mine"})["error"]["code"] == NOT_PERMITTED
    assert admin.call("config.set", UDP_TIMEOUT)["result"]["applied"]
    assert reader.call("config.history")["result"]["revisions"][0]["user"] == "admin1 (token)"

    kept = (firewall.state_dir / "tokens.json").read_text() + firewall.log.read_text()
    assert admin.token not in kept + output_of(firewall.command("show", "tokens"))
    assert firewall.command("token", "add", "admin1").returncode == 1
    output_of(firewall.command("token", "remove", "admin1"))
    assert (admin.status(), reader.status(), client().status()) == (401, 200, 401)


def test_a_token_lapses(client):
    brief = client("reader", "--for", "2s")
    wait_until(lambda: brief.status() == 401, "the token to lapse")


def test_a_sign_in_follows_its_account(client, firewall):
    carol = client()
    set_account(firewall, "carol", PASSWORD, "staff")
    assert carol.sign_in("carol") == 401
    set_account(firewall, "carol", PASSWORD, "console-admins")
    assert carol.sign_in("Carol") == 200
    assert "result" in carol.call("tokens.list")

    regroup = ("account", "set", "carol", "--keep-password", "--groups", "console-readers")
    output_of(firewall.command(*regroup))
    assert carol.call("tokens.list")["error"]["code"] == NOT_PERMITTED
    set_account(firewall, "carol", "another one", "console-readers")
    assert carol.status() == 401
    assert carol.sign_in("carol", "another one") == 200
    assert (carol.send("/sign-out", {}).status, carol.status()) == (200, 401)


def test_guessing_is_slowed(client, firewall):
    set_account(firewall, "dave", PASSWORD, "console-admins")
    assert [client().sign_in("dave", f"guess {n}") for n in range(5)] == [401] * 5
    assert client().sign_in("dave", PASSWORD) == 429
    assert "dave failed to sign in to the console from 127.0.0.1" in firewall.log.read_text()


def test_other_sites_are_refused(client):
    admin = client("admin")
    assert admin.status(Origin="http://127.0.0.1:7480") == 200
    assert admin.status(Origin="http://localhost:9", Host="localhost:9") == 200
    assert admin.status(Host="[::1]:7480") == 200
    assert admin.status(Origin="http://127.0.0.1:8000") == 403
    assert admin.status(Origin="http://example.com", Host="example.com") == 403
    assert admin.status(Content_Type="text/plain") == 415
    assert admin.send("/rpc").status == 404


def test_pages_allow_only_their_own_files(client):
    page = client().send("/")
    policy = page.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert "//" not in page.text
    assert client().send("/../accounts.json").status == 404


def test_batches_notifications_and_bad_requests(client):
    reader = client("reader")
    batch = json.loads(reader.send("/rpc", [request("cores.list"), request("nothing")]).text)
    assert [next(iter(each.keys() & {"result", "error"})) for each in batch] == ["result", "error"]
    assert reader.send("/rpc", {"jsonrpc": "2.0", "method": "status.get"}).status == 204
    for text, code in ("", -32700), ('"a\nb"', -32700), ("[" * 65 + "]" * 65, INVALID_REQUEST):
        assert json.loads(reader.send("/rpc", text).text)["error"]["code"] == code


def test_requests_past_a_size_are_refused(client):
    padded = json.dumps(request("status.get")) + " " * 70_000
    assert [client(role).send("/rpc", padded).status for role in ("reader", "admin")] == [413, 200]
    assert client("admin").send("/rpc", "", Content_Length=str(17 << 20)).status == 413


def test_few_large_bodies_are_held_at_once(client):
    head = b"POST /rpc HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
    with contextlib.ExitStack() as stack:
        uploads = [stack.enter_context(client().connect().sock) for _ in range(6)]
        for upload in uploads:
            upload.sendall(head + bytes(200_000))
        wait_until(lambda: len(select.select(uploads, [], [], 0)[0]) == 2, "two to be ended", 5)
        assert client("reader").status() == 200


def test_one_client_has_few_calls_open(client, firewall):
    reader = client("reader")
    batch = json.dumps([request("cores.list")] * 256)
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {reader.token}"}
    connections = [reader.connect() for _ in range(20)]
    for each in connections:
        reader.send("/icon.svg", None, each)
    with paused(firewall.status()["control"]["pid"]):
        for each in connections:
            each.request("POST", "/rpc", batch, headers)
    assert sorted(each.getresponse().status for each in connections) == [200] * 16 + [429] * 4
    for each in connections:
        each.close()
    assert reader.status() == 200


def test_a_client_may_leave_before_its_answer(client, firewall):
    reader = client("reader")
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {reader.token}"}
    bodies = {"/rpc": [request("policies.list")] * 256, "/sign-in": {"user": "x", "password": "y"}}
    for path, body in bodies.items():
        with contextlib.closing(reader.connect()) as connection:
            connection.request("POST", path, json.dumps(body), headers)
    wait_until(lambda: "an unknown user failed" in firewall.log.read_text(), "the password's check")
    assert "error" not in reader.send("/rpc", bodies["/rpc"]).text


def test_a_readers_batch_ends_at_a_size(client):
    answer = client("reader").send("/rpc", [request("config.schema")] * 256)
    assert "at most 4 MiB" in json.loads(answer.text)["error"]["message"]


def test_requests_past_a_rate_are_refused_to_that_client_alone(client, firewall):
    # The other tests' tokens share their names, and so their allowances.
    hasty = Client(client().host, output_of(firewall.command("token", "add", "hasty")).strip())
    with contextlib.closing(hasty.connect()) as connection:
        statuses = (hasty.send("/icon.svg", None, connection).status for _ in range(20_000))
        assert next(n for n, status in enumerate(statuses) if status == 429) >= 400
    assert client("admin").status() == 200


def test_samples_are_the_rates_of_each_second(client, network):
    admin = client("admin")
    after = wait_until(lambda: admin.call("samples.list")["result"]["samples"], "one")[-1]["serial"]
    with Udp(network.client, network.server, (SERVER[4], 9)).open() as flow:
        assert all(flow.echo(972) for _ in range(250))

    def settled():
        samples = admin.call("samples.list", {"after": after})["result"]["samples"]
        return len(samples) > 2 and samples[-1]["express"] == 0 and samples

    samples = wait_until(settled, "the traffic to be sampled")
    assert sum(each["bits"] for each in samples) == pytest.approx(500 * 8000, rel=0.5)
    assert sum(each["express"] for each in samples) == pytest.approx(500, rel=0.5)
    assert samples[-1]["sessions"] == 1


def test_it_needs_tls_off_loopback_and_is_off_unless_configured(client, firewall, certificate):
    admin = client("admin")
    refusal = admin.call("config.set", {"path": "console/address", "value": "0.0.0.0"})
    assert refusal["error"]["data"]["problems"][0]["place"] == "console.address"

    with contextlib.closing(admin.connect()) as old:
        secure = {"address": "0.0.0.0", "certificate": str(certificate)}
        assert "result" in admin.call("config.set", {"path": "console", "value": secure})
        assert admin.send("/rpc", request("status.get"), old).status == 503
    admin.certificate = certificate
    assert admin.status(Host="firewall.example", Origin="https://firewall.example") == 200
    assert "result" in admin.call("config.delete", {"path": "console"})
    assert not admin.is_listened_to()
    output_of(firewall.command("set", "console", "{}"))


def test_a_token_works_on_both_members_of_a_pair(root):
    with PairNetwork() as network, network.member("a") as a, network.member("b") as b:
        for member in a, b:
            member.chassis.ip("link set lo up")
            member.start(pair_config() | {"console": {}})
        network.settle(a, b)
        token = output_of(a.command("token", "add", "robot")).strip()
        wait_until(lambda: Client(b.chassis, token).status() == 200, "the token on the standby")
