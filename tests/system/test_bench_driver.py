"""The benchmark's search, bookkeeping and report, without any traffic."""

import contextlib
import io
import json
import xml.etree.ElementTree as ET
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchmark import options, plots, search, trials, workload
from benchmark.bench import Bench
from benchmark.devices import TESTPMD
from benchmark.errors import DeviceFaultError
from benchmark.report import Report, plotted
from benchmark.results import Figure, Row, Section, Table, Target, best_of, median_of
from benchmark.testbed import port_name, split_ports
from benchmark.workload import Case, Frames


def dropping_above(capacity, generator=float("inf")):
    def attempt(rate):
        sent = min(rate or generator, generator)
        return search.Trial(sent, max(0, 1 - capacity / sent), generator < capacity)

    return attempt


@pytest.mark.parametrize("capacity", [3e3, 1.234e6, 29e6])
@pytest.mark.parametrize("line_rate", [None, 29.76e6])
def test_search_finds_the_capacity_to_one_percent(capacity, line_rate):
    best = search.throughput(dropping_above(capacity, generator=40e6), line_rate)
    assert capacity * 0.99 <= best.rate <= capacity * (1 + search.LOSS_LIMIT)


def test_search_ends_at_once_at_line_rate():
    asked = []
    best = search.throughput(lambda rate: asked.append(rate) or search.Trial(rate, 0), 1e6)
    assert (best.rate, asked) == (1e6, [1e6])


def test_search_credits_only_what_a_slow_generator_sent():
    best = search.throughput(dropping_above(20e6, generator=5e6), 29.76e6)
    assert (best.rate, best.generator_limited) == (5e6, True)


@pytest.mark.parametrize(("loss", "passes"), [(0.000009, True), (0.000011, False)])
def test_search_allows_one_frame_in_100_000(loss, passes):
    assert bool(search.throughput(lambda rate: search.Trial(rate, loss), 1e6)) == passes


def test_line_rate_and_imix():
    assert round(Frames.of(64).line_rate(10_000)) == 14_880_952
    assert sorted(workload.IMIX.sizes) == [64] * 7 + [594] * 4 + [1518]


def test_only_the_last_two_rules_match_the_traffic_and_none_the_probes():
    def matching(port):
        return [
            number
            for number, rule in enumerate(workload.rules(2502))
            if rule.source.overlaps(workload.CLIENTS)
            and rule.destination.overlaps(workload.SERVERS)
            and rule.first_port <= port <= rule.last_port
        ]

    assert matching(workload.SERVICE_PORT) == [2500, 2501]
    assert matching(workload.FORBIDDEN_PORT) == []


@pytest.mark.parametrize(
    "ports",
    [
        ["0000:3b:00.0", "3b:00.1"],
        ["0000:3b:00.0,safe-mode-support=1", "0000:3b:00.1,safe-mode-support=1"],
        ["net_af_xdp0,iface=net_a", "net_tap1,mac=02:00:00:00:00:01"],
    ],
)
def test_ports_are_split_between_devices_and_not_options(ports):
    assert split_ports(",".join(ports)) == ports


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("rfc2455", "there is no topic 'rfc2455'"),
        ("--rounds 0", "0 is not above zero"),
        ("--seconds nan", "nan is not above zero"),
        ("--ports 3b:00.0", "is not two PCI addresses"),
        ("--ports 3b:00.0,3b:00.1", "--ports needs --device-ports"),
        ("--device-shell env", "--device-shell needs --ports"),
        ("--device-cpus 9999", "CPU 9999 is not available"),
    ],
)
def test_wrong_usage_is_named(capsys, arguments, complaint):
    with pytest.raises(SystemExit, match="2"):
        options.parse(arguments.split())
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize(
    ("port", "name"),
    [
        ("3b:00.0", "0000:3b:00.0"),
        ("0001:3B:00.1,safe-mode-support=1", "0001:3b:00.1"),
        ("net_tapA,iface=lan", "net_tapA"),
    ],
)
def test_ports_are_named_as_dpdk_names_them(port, name):
    assert port_name(port) == name


@pytest.mark.parametrize(
    ("ports", "is_wide"), [("17:00.0,17:00.1", True), ("net_null0,net_null1", False)]
)
def test_operator_is_told_to_allow_testpmd_avx512_on_cards(monkeypatch, capsys, ports, is_wide):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    testbed = options.make_testbed(options.parse(["--ports", ports, "--device-ports", ports]))
    with TESTPMD.running(testbed, Case()):
        assert ("--force-max-simd-bitwidth=512" in capsys.readouterr().err) == is_wide


def test_the_best_is_the_highest_rate_or_the_shortest_time():
    assert best_of(Figure(value, "Mpps") for value in (1, 3, 2)) == Figure(
        3, "Mpps", False, (1, 3, 2)
    )
    assert best_of(Figure(value, "µs") for value in (2, 1, 3)).value == 1


def test_devices_alternate_and_one_fault_voids_a_case(monkeypatch):
    order = []

    @contextlib.contextmanager
    def start(_testbed, device, case):
        order.append((device.name, case.policies))
        yield SimpleNamespace(instance=SimpleNamespace(caveats=list))

    def measure(_run):
        if len(order) == 6:
            raise DeviceFaultError("it leaked")
        return {"rate": Figure(len(order), "Mpps")}

    monkeypatch.setattr(trials, "start", start)
    cases = {"many": Case(), "few": Case(policies=2)}
    many, few = Bench(None, rounds=2).compare(cases, measure).rows("rate")
    assert order == [("Turnpike", 2502), ("testpmd", 2502), ("Turnpike", 2)] * 2
    assert many.ratios() == {"testpmd": 4 / 5}
    assert few.figures == {"Turnpike": None, "testpmd": many.figures["testpmd"]}


LIMITED = Row("64", {"Turnpike": Figure(5, "Mpps"), "testpmd": Figure(20, "Mpps", True)})


def test_report_marks_limits_and_failures(tmp_path):
    failed = Row("128", {"Turnpike": None, "testpmd": Figure(20, "Mpps")})
    section = Section("How.", [Table("Rates", "Size", [LIMITED, failed], "lines")], faults=["lost"])
    Report({}, [], {"topic": section}).write(tmp_path)
    text = " ".join((tmp_path / "report.md").read_text().split())
    assert "| 64 | 5.00 Mpps | ≥ 20.0 Mpps | ≤ 0.25 | | 128 | failed | 20.0 Mpps | - |" in text
    assert "that the generator limited" in text
    assert plotted(section) == []
    rows = json.loads((tmp_path / "results.json").read_text())["topics"]["topic"]["tables"][0][
        "rows"
    ]
    assert [row["ratios"]["testpmd"] for row in rows] == [0.25, None]
    assert rows[0]["figures"]["testpmd"]["generator-limited"]


def test_report_says_whether_each_target_is_met(tmp_path):
    ratio = median_of([Figure(value, "") for value in (0.9, 0.5, 0.7, 0.8, 0.6)])
    figures = {
        "Ratio": replace(ratio, target=Target("≥", 0.8)),
        "Lost": Figure(0, "", target=Target("≤", 0)),
        "Load": Figure(2.0, "Mpps"),
    }
    rows = [Row(label, {"Turnpike": figure}) for label, figure in figures.items()]
    Report({}, [], {"topic": Section("How.", [Table("Aims", "What", rows)])}).write(tmp_path)
    text = " ".join((tmp_path / "report.md").read_text().split())
    assert "| Ratio | 0.700 (0.600 to 0.800) | ≥ 0.8 | NO | | Lost | 0 | ≤ 0 | yes |" in text
    assert "| Load | 2.00 Mpps | | |" in text


@pytest.mark.parametrize("kind", ["bars", "lines", "ratios"])
def test_plots_are_svg_and_name_both_devices(tmp_path, kind):
    plots.draw(Table("Rates", "Size", [LIMITED], kind), tmp_path / "plot.svg")
    text = (tmp_path / "plot.svg").read_text()
    assert ET.fromstring(text).tag.endswith("svg")
    assert [name for name in LIMITED.figures if name in text] == ["Turnpike", "testpmd"]
