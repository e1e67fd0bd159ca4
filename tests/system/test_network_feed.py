"""Routes between a router and its namespace's kernel. `ip` stands where a routing daemon would."""

import json
import os
import signal

import pytest

from benchmark.hosts import HERE
from benchmark.routing import table
from benchmark.routing.wiring import router_namespace
from lab.network import BACKEND, SERVER, lab_config
from lab.programs import output_of
from lab.waiting import wait_until

FAR = {4: "100.64.0.0/24", 6: "2001:db8:f::/64"}
FAR_HOST = {4: "100.64.0.9", 6: "2001:db8:f::9"}
MARK = "100.99.0.0/24"


@pytest.fixture(scope="module")
def namespace(root):
    with router_namespace("feed") as name:
        yield name


@pytest.fixture(scope="module")
def config(namespace):
    made = lab_config(host={"namespaces": namespace})
    for name in ("outside", "servers"):
        made["interfaces"][name]["tap"] = name
    return made


class Router:
    def __init__(self, firewall, namespace):
        self.firewall, self.namespace = firewall, namespace

    def ip(self, *lines):
        return HERE.run("\n".join(f"ip -netns {self.namespace} {line}" for line in lines))

    def routes(self):
        return self.firewall.ask("show", "routes")["routes"]

    def count(self):
        return self.firewall.ask("show", "routes", "--limit", "1")["routers"][0]["learned"]

    def gateways(self, prefix):
        """None without a route, and empty for one that discards."""
        for route in self.routes():
            if route["prefix"] == prefix:
                return {via["gateway"] or via["interface"] for via in route["via"]}
        return None

    def expect(self, prefix, gateways):
        wait_until(lambda: self.gateways(prefix) == gateways, f"{prefix} via {gateways}")

    def catch_up(self):
        self.ip(f"route add blackhole {MARK}")
        self.expect(MARK, set())
        self.ip(f"route del blackhole {MARK}")
        self.expect(MARK, None)

    def exported(self):
        lists = (self.ip(f"-json -{version} route show proto 116") for version in (4, 6))
        return {
            (route["dst"], route["metric"] >> 24): route.get("type")
            or {hop.get("gateway") for hop in route.get("nexthops", [route])}
            for text in lists
            for route in json.loads(text)
        }

    def commit(self, config):
        self.firewall.config_file.write_text(json.dumps(config))
        output_of(self.firewall.command("commit", self.firewall.config_file))


@pytest.fixture
def router(firewall, namespace):
    made = Router(firewall, namespace)
    yield made
    flushes = [f"-{v} route flush proto {name}" for v in (4, 6) for name in ("bgp", "ospf", "boot")]
    made.ip("nexthop flush", *flushes)
    wait_until(lambda: made.count() == 0, "all routes to be forgotten")


def test_traffic_follows_a_route_until_it_goes(network, router, version):
    network.server.add_address(FAR_HOST[version])
    router.ip(f"route add {FAR[version]} via {SERVER[version]} proto bgp")
    router.expect(FAR[version], {SERVER[version]})
    assert network.client.ping(FAR_HOST[version])
    router.ip(f"route del {FAR[version]}")
    router.expect(FAR[version], None)
    with router.firewall.dropping("no-route"):
        network.client.ping_in_vain(FAR_HOST[version])


def test_ipv4_goes_through_an_ipv6_next_hop(network, router):
    network.server.add_address(FAR_HOST[4])
    router.ip(f"route add {FAR[4]} via inet6 {SERVER[6]} proto bgp")
    router.expect(FAR[4], {SERVER[6]})
    assert network.client.ping(FAR_HOST[4])


@pytest.mark.parametrize(
    ("protocol", "origin", "preference"),
    [
        ("ospf", "ospf", 10),
        ("isis", "isis", 15),
        ("rip", "rip", 100),
        ("bgp", "bgp", 170),
        ("static", "host", 6),
        ("77", "other", 200),
    ],
)
def test_the_protocol_gives_origin_and_preference(router, protocol, origin, preference):
    router.ip(f"route add {FAR[4]} dev outside proto {protocol}")
    router.expect(FAR[4], {"outside"})
    [route] = [route for route in router.routes() if route["prefix"] == FAR[4]]
    router.ip(f"route del {FAR[4]}")
    assert (route["origin"], route["via"][0]["preference"]) == (origin, preference)


@pytest.mark.parametrize("kind", ["blackhole", "unreachable", "prohibit"])
def test_routes_that_lead_nowhere_discard(network, router, version, kind):
    router.ip(f"route add {kind} {FAR[version]} proto bgp")
    router.expect(FAR[version], set())
    with router.firewall.dropping("discard-route"):
        network.client.ping_in_vain(FAR_HOST[version])


def test_the_lowest_metric_counts(router, version):
    far, first, second = FAR[version], SERVER[version], BACKEND[version]
    router.ip(f"route add {far} via {first} metric 20", f"route add {far} via {second} metric 30")
    router.catch_up()
    assert router.gateways(far) == {first}
    router.ip(f"route del {far} metric 20")
    router.expect(far, {second})


def test_paths_come_and_go_one_by_one(router, version):
    far, first, second = FAR[version], SERVER[version], BACKEND[version]
    router.ip(f"route add {far} via {first}", f"route append {far} via {second}")
    router.catch_up()
    router.expect(far, {first} if version == 4 else {first, second})
    router.ip(f"route del {far} via {first}")
    router.expect(far, {second})
    router.ip(f"route replace {far} nexthop via {first} nexthop via {second}")
    router.expect(far, {first, second})


def test_nexthop_objects_are_followed(router, version):
    far, first, second = FAR[version], SERVER[version], BACKEND[version]
    router.ip(
        f"nexthop add id 1 via {first} dev outside",
        f"nexthop add id 2 via {second} dev servers",
        "nexthop add id 3 group 1",
        f"route add {far} nhid 3 proto bgp",
    )
    router.expect(far, {first})
    router.ip("nexthop replace id 3 group 1/2")
    router.expect(far, {first, second})
    router.ip("nexthop del id 1")
    router.expect(far, {second})
    router.ip("nexthop del id 3")
    router.expect(far, None)


def test_what_is_not_the_routers_is_ignored(router):
    router.ip(
        "link add stray up type veth peer stray2",
        "link set stray2 up",
        "address add 172.16.0.1/24 dev stray",
        "route add 100.65.0.0/24 via 172.16.0.2",
        f"route add 100.66.0.0/24 via {SERVER[4]} table 7",
        f"route add {FAR[6]} via {SERVER[6]} proto ra",
        f"route add {FAR[4]} nexthop via 172.16.0.2 nexthop via {SERVER[4]}",
    )
    router.expect(FAR[4], {SERVER[4]})
    assert router.count() == 1
    router.ip(f"route del {FAR[6]}", "link del stray")


def test_routes_that_the_kernel_drops_silently_are_forgotten(router):
    router.ip(
        "address add 172.17.0.1/24 dev outside", f"route add {FAR[4]} dev outside src 172.17.0.1"
    )
    router.expect(FAR[4], {"outside"})
    router.ip("address del 172.17.0.1/24 dev outside")
    router.expect(FAR[4], None)


def test_nothing_is_missed_when_the_socket_overflows(router):
    count = 60_000
    router.ip(f"route add {FAR[4]} via {SERVER[4]}")
    router.expect(FAR[4], {SERVER[4]})
    pid = router.firewall.status()["dataplane"]["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        table.write(router.namespace, table.batches(count, SERVER[4]))
        router.ip(f"route del {FAR[4]}")
    finally:
        os.kill(pid, signal.SIGCONT)
    wait_until(lambda: router.count() == count, "all routes")
    assert "routes changed faster than they were read" in router.firewall.log.read_text()
    assert router.firewall.ask("show", "routes", "--prefix", FAR[4])["routes"] == []


def test_static_routes_are_kept_in_the_namespace(router, config):
    routes = [
        {"prefix": "100.70.0.0/16", "via": [SERVER[4], BACKEND[4]]},
        {"prefix": "100.71.0.0/16", "via": "discard"},
        {"prefix": "100.72.0.0/16", "via": "198.18.0.2"},
        {"prefix": FAR[6], "via": SERVER[6], "preference": 200},
    ]
    expected = {
        ("100.70.0.0/16", 5): {SERVER[4], BACKEND[4]},
        ("100.71.0.0/16", 5): "blackhole",
        ("100.72.0.0/16", 5): "unreachable",
        (FAR[6], 200): {SERVER[6]},
    }
    router.commit(config | {"routes": routes})
    wait_until(lambda: router.exported() == expected, "the static routes")
    router.ip("route del 100.70.0.0/16", "route add blackhole 100.73.0.0/16 proto 116 metric 1")
    wait_until(lambda: router.exported() == expected, "the static routes to be put right")
    router.catch_up()
    assert router.count() == 0
    router.commit(config | {"routes": [{"prefix": "100.70.0.0/16", "via": BACKEND[4]}]})
    wait_until(lambda: router.exported() == {("100.70.0.0/16", 5): {BACKEND[4]}}, "the change")
    router.commit(config)
    wait_until(lambda: router.exported() == {}, "the static routes to go")


def test_routes_go_with_their_tap(router, config):
    router.ip(f"route add {FAR[4]} via {BACKEND[4]}", f"route add {FAR[6]} via {SERVER[6]}")
    wait_until(lambda: router.count() == 2, "both routes")
    plain = lab_config()["interfaces"]
    router.commit(config | {"interfaces": config["interfaces"] | {"servers": plain["servers"]}})
    wait_until(lambda: router.count() == 1, "one route to go")
    router.commit(config | {"interfaces": plain})
    wait_until(lambda: router.count() == 0, "the other to go")
    router.commit(config)
