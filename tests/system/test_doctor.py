"""`turnpike doctor`, run by a user without privileges on made-up servers."""

import json
import lzma
import os
import re
import shlex
from pathlib import Path

import pytest

from lab.firewall import Firewall
from lab.network import null_config
from lab.programs import ROOT, TURNPIKE, json_of, output_of, process_field, run
from lab.server import BRIDGE, CARDS, CPUS, DDP, DEVICES, DISK, I350, NODES, XL710, Server, pages

CONFIG = json.loads((ROOT / "conf/device-under-test.json").read_text())
FIRST, SECOND = CARDS
NEIGHBOR = "0000:3c:00.0"
NO_IOMMU_MODE = "sys/module/vfio/parameters/enable_unsafe_noiommu_mode"


class Clinic:
    def __init__(self, visitor):
        self.visitor = visitor
        self.server = Server(visitor.home / "server")
        self.config = json.loads(json.dumps(CONFIG))

    def doctor(self, *options):
        file = [self.visitor.write("config.json", self.config)] if self.config else []
        return self.visitor.turnpike("doctor", *file, "--root", "server", *options)

    def findings(self, *severities):
        result = self.doctor("--json")
        findings = json.loads(result.stdout)["findings"]
        assert result.returncode == any(found["severity"] == "error" for found in findings)
        return [found for found in findings if found["severity"] in severities]

    def faults(self):
        return self.findings("warning", "error")

    def fault(self, check, severity):
        """The only one."""
        [found] = self.faults()
        assert (found["check"], found["severity"]) == (check, severity)
        return found

    def obey(self, finding):
        """Runs a finding's commands, without sudo, on the made-up server's files."""
        for command in finding["commands"]:
            local = re.sub(r"( '?)/(?!dev/stdin)", r"\1server/", command.replace("sudo ", ""))
            output_of(run("sh", "-c", local, cwd=self.visitor.home))

    def store_config(self):
        revision = {"format": 1, "config": self.config}
        self.server.write("var/lib/turnpike/revisions/000007.json", json.dumps(revision))
        self.config = None


@pytest.fixture
def clinic(visitor):
    mask = os.umask(0o022)
    yield Clinic(visitor)
    os.umask(mask)


@pytest.fixture
def server(clinic):
    return clinic.server


def commands(finding):
    return "\n".join(finding["commands"])


def test_healthy_server_passes_every_check(clinic):
    assert clinic.findings("note", "warning", "error") == []
    assert {found["check"] for found in clinic.findings("ok")} == {
        *("cards", "pcie", "iommu", "driver", "ddp", "numa", "hugepages", "isolation", "governor")
    }
    assert output_of(clinic.doctor()).endswith("0 errors and 0 warnings.\n")


def test_this_host_is_examined_by_default(visitor):
    report = json_of(visitor.turnpike("doctor", visitor.write("c.json", null_config()), "--json"))
    assert "hugepages" in {found["check"] for found in report["findings"]}


@pytest.mark.parametrize("root", ["absent", "."])
def test_folder_that_is_no_host_is_an_error(visitor, root):
    result = visitor.turnpike("doctor", "--root", root)
    assert (result.returncode, result.stdout) == (1, "")
    assert root in result.stderr


def test_invalid_configuration_is_reported_as_check_does(clinic):
    clinic.config["ports"]["clients"]["devise"] = FIRST
    result = clinic.doctor("--json")
    assert (result.returncode, json.loads(result.stdout)["valid"]) == (1, False)
    assert "devise" in result.stderr


@pytest.mark.parametrize("device", ["3B:00.0", "0:3b:0.0", f"{FIRST},rx_low_latency=1"])
def test_address_is_read_as_dpdk_reads_it(clinic, device):
    clinic.config["ports"]["clients"]["device"] = device
    assert any(f"{FIRST} (port clients)" in found["message"] for found in clinic.findings("ok"))


def test_each_link_of_a_bundle_is_examined(clinic):
    clinic.config["ports"]["servers"] = {"bundle": {"devices": [SECOND, NEIGHBOR]}}
    assert any(f"{SECOND} (port servers)" in found["message"] for found in clinic.findings("ok"))
    assert f"{NEIGHBOR} (port servers)" in clinic.fault("cards", "error")["message"]


def test_missing_card_is_an_error(clinic, server):
    clinic.config["ports"]["servers"]["device"] = NEIGHBOR
    assert "does not exist" in clinic.fault("cards", "error")["message"]
    server.plug(NEIGHBOR, 0x0953, "nvme", group=5, kind=DISK)
    assert "not a network card" in clinic.fault("cards", "error")["message"]
    server.plug(NEIGHBOR, XL710, "vfio-pci", group=5)
    assert clinic.faults() == []


@pytest.mark.parametrize(
    ("link", "text"),
    [({"current_link_width": 8}, "x8 at 16"), ({"current_link_speed": "2.5 GT/s"}, "x16 at 2.5")],
)
def test_narrow_or_slow_link(clinic, server, link, text):
    server.describe(FIRST, **link)
    assert text in clinic.fault("pcie", "warning")["message"]


@pytest.mark.parametrize(
    ("processor", "table", "booted", "mend"),
    [
        ("GenuineIntel", "DMAR", "ro", "intel_iommu=on iommu=pt"),
        ("GenuineIntel", "APIC", "ro", "VT-d in the BIOS"),
        ("AuthenticAMD", "APIC", "ro", "AMD-Vi"),
        ("AuthenticAMD", "IVRS", "ro amd_iommu=off", "iommu=off//"),
        ("GenuineIntel hypervisor", "APIC", "ro", "enable_unsafe_noiommu_mode=1"),
    ],
)
def test_iommu_that_is_off(clinic, server, processor, table, booted, mend):
    server.remove(f"{DEVICES}/*/iommu_group")
    server.remove("sys/firmware/acpi/tables/*")
    server.write(f"sys/firmware/acpi/tables/{table}", "")
    server.write("proc/cpuinfo", f"vendor_id\t: {processor}")
    server.write("proc/cmdline", booted)
    found = clinic.fault("iommu", "error")
    assert mend in f"{found['advice']} {commands(found)}"
    assert ("BIOS" in str(found["advice"])) == (table == "APIC" and "hypervisor" not in processor)


def test_no_iommu_mode_runs_but_only_on_hugepages(clinic, server):
    server.remove(f"{DEVICES}/{FIRST}/iommu_group")
    server.write(NO_IOMMU_MODE, "Y")
    server.write("sys/kernel/iommu_groups/1/name", "vfio-noiommu")
    assert "no-IOMMU" in clinic.fault("iommu", "warning")["message"]
    server.reserve(0, 0)
    assert [found["check"] for found in clinic.findings("error")] == ["hugepages"]


def test_other_device_in_the_group(clinic, server):
    server.plug("0000:3a:00.0", 0x2030, "pcieport", group=0, kind=BRIDGE)
    server.plug(NEIGHBOR, I350, "igb", group=0)
    assert f"--bind=vfio-pci {NEIGHBOR}" in commands(clinic.fault("iommu", "error"))
    server.plug(NEIGHBOR, 0x0953, "nvme", group=0, kind=DISK)
    assert clinic.fault("iommu", "error")["commands"] == []
    (server.root / DEVICES / NEIGHBOR / "driver").unlink()
    assert clinic.faults() == []


def test_bare_server_is_told_the_steps_in_order(clinic, server):
    for address in CARDS:
        server.give_to_kernel(address, "ens1")
    server.remove("sys/bus/pci/drivers/vfio-pci")
    server.remove("usr/bin/*")
    assert [found["commands"][0] for found in clinic.findings("note", "error")] == [
        "sudo apt install dpdk",
        "sudo modprobe vfio-pci",
        *(f"sudo dpdk-devbind.py --bind=vfio-pci {address}" for address in CARDS),
    ]


@pytest.mark.parametrize(
    ("files", "is_used"),
    [
        ({"proc/net/route": "ens1\t00000000"}, True),
        ({"proc/net/route": "ens10\t00000000"}, False),
        ({"proc/net/if_inet6": f"20010db8{1:024} 02 40 00 80  ens1"}, True),
        ({"proc/net/if_inet6": f"fe80{1:028} 02 40 20 80  ens1"}, False),
        (
            {
                "sys/class/net/ens1/upper_bond0": "",
                "sys/class/net/bond0/upper_bond0.7": "",
                "proc/net/route": "bond0.7\t00000000",
            },
            True,
        ),
    ],
)
def test_card_with_the_hosts_addresses_gets_a_caution(clinic, server, files, is_used):
    server.give_to_kernel(FIRST, "ens1")
    for path, text in files.items():
        server.write(path, text)
    assert (clinic.fault("driver", "error")["caution"] is not None) == is_used
    assert bool(re.search("CAUTION: .*ens1.*\n.*devbind", clinic.doctor().stdout)) == is_used


def test_card_on_uio_needs_no_iommu(clinic, server):
    server.bind(FIRST, "uio_pci_generic")
    server.remove(f"{DEVICES}/{FIRST}/iommu_group")
    clinic.fault("driver", "warning")


def test_mellanox_card_stays_with_the_kernel(clinic, server):
    server.describe(FIRST, vendor="0x15b3")
    assert "--bind=mlx5_core" in commands(clinic.fault("driver", "error"))
    server.bind(FIRST, "mlx5_core")
    assert clinic.faults() == []


def test_missing_ddp_package(clinic, server):
    server.remove(f"{DDP}/ice-*")
    assert "firmware-misc-nonfree" in commands(clinic.fault("ddp", "error"))
    for port in clinic.config["ports"].values():
        port["device"] += ",safe-mode-support=1"
    clinic.fault("ddp", "warning")
    for address in CARDS:
        server.describe(address, device=hex(XL710))
    assert clinic.faults() == []


@pytest.mark.parametrize(
    ("name", "content"),
    [("ice.pkg.xz", lzma.compress(b"DDP")), ("ice-1.3.$(false)'; exit 1; '.pkg", b"DDP")],
    ids=["compressed", "oddly-named"],
)
def test_ddp_package_that_dpdk_would_miss_is_put_right(clinic, server, name, content):
    server.remove(f"{DDP}/*")
    (server.root / DDP / name).write_bytes(content)
    clinic.obey(clinic.fault("ddp", "error"))
    assert (server.root / "lib/firmware/updates/intel/ice/ddp/ice.pkg").read_bytes() == b"DDP"
    assert clinic.faults() == []


def test_empty_ddp_package_hides_the_good_one(clinic, server):
    update = server.root / "lib/firmware/updates/intel/ice/ddp/ice.pkg"
    update.parent.mkdir(parents=True)
    update.touch()
    clinic.obey(clinic.fault("ddp", "error"))
    assert clinic.faults() == []


def test_ddp_package_for_one_serial_number_is_no_error(clinic, server):
    server.remove(f"{DDP}/*")
    server.write(f"{DDP}/ice-0123456789abcdef.pkg", "package")
    assert [found["check"] for found in clinic.findings("note", "warning", "error")] == ["ddp"]


@pytest.mark.parametrize(
    ("cpus", "severity", "cause", "mended"),
    [
        ([2, 9], "warning", "CPU 9 is on a NUMA node", [2, 1]),
        ([2, 18], "warning", "CPU 18 shares its core", [2, 1]),
        ([0, 2], "warning", "CPU 0 is where", [1, 2]),
        ([40, 1], "error", "CPU 40 is absent", [2, 1]),
    ],
)
def test_misplaced_cpu_gets_a_replacement(clinic, server, cpus, severity, cause, mended):
    server.write(f"{CPUS}/isolated", "1-31")
    server.write(f"{CPUS}/nohz_full", "1-31")
    clinic.config["dataplane"]["express-cpus"] = cpus
    found = clinic.fault("numa", severity)
    assert cause in found["message"]
    assert found["advice"] == f"Set dataplane/express-cpus to {mended}."
    clinic.config["dataplane"]["express-cpus"] = mended
    assert clinic.faults() == []


def test_cpu_may_have_both_roles(clinic):
    clinic.config["dataplane"]["slow-cpus"] = [2]
    assert clinic.faults() == []


def test_cards_on_both_sockets(clinic, server):
    server.describe(SECOND, numa_node=1)
    assert "nodes 0-1" in clinic.fault("numa", "warning")["message"]


def test_hugepages_on_the_wrong_node(clinic, server):
    server.reserve(0, 10)
    server.write("etc/dpdk/dpdk.conf", "")
    clinic.obey(clinic.fault("hugepages", "warning"))
    reserved = int((server.root / pages(0) / "nr_hugepages").read_text())
    assert f'NR_2M_PAGES="{reserved} 1024"' in (server.root / "etc/dpdk/dpdk.conf").read_text()
    server.reserve(0, reserved)
    assert clinic.faults() == []
    server.reserve(0, reserved - 1)
    assert "Node 0 lacks 1." in clinic.fault("hugepages", "warning")["message"]


@pytest.mark.parametrize(
    ("device", "given", "planned"),
    [
        (SECOND, {}, {"express-cpus": [1, 2, 3, 4], "slow-cpus": [5]}),
        (SECOND, {"express-cpus": [2, 3]}, {"express-cpus": [2, 3], "slow-cpus": [4]}),
        (SECOND, {"slow-cpus": [4]}, {"express-cpus": [2], "slow-cpus": [4]}),
        ("net_null0", {}, {"express-cpus": [2], "slow-cpus": [4]}),
    ],
)
def test_hugepages_are_for_the_cores_that_would_be_planned(clinic, device, given, planned):
    def need(dataplane):
        clinic.config["dataplane"] = dataplane
        return re.search(r"up to (\d+) hugepages", clinic.doctor().stdout)[1]

    clinic.config["ports"]["servers"]["device"] = device
    assert need(given) == need(planned)


def test_hugepages_in_use_count_only_while_the_firewall_runs(clinic, server):
    server.reserve(0, 1024, in_use=1000)
    clinic.fault("hugepages", "warning")
    server.write("proc/812/comm", "turnpike-dp")
    assert clinic.faults() == []


def test_buffers_need_pages_of_the_default_size(clinic, server):
    server.fit_memory(gigabytes=64, page_kilobytes=1 << 20)
    assert 'NR_1G_PAGES="1 0"' in commands(clinic.fault("hugepages", "warning"))
    server.reserve(0, 1, kilobytes=1 << 20)
    assert clinic.faults() == []


def test_kernel_without_numa(clinic, server):
    server.remove(NODES)
    for address in CARDS:
        server.describe(address, numa_node=-1)
    assert "/sys/kernel/mm/hugepages/" in commands(clinic.fault("hugepages", "warning"))


def test_table_larger_than_the_memory(clinic, server):
    server.fit_memory(gigabytes=4)
    clinic.config["dataplane"]["max-sessions"] = 100_000_000
    assert "max-sessions to 8388608" in clinic.fault("hugepages", "error")["advice"]


@pytest.mark.parametrize("file", ["isolated", "nohz_full"])
def test_poller_that_is_not_isolated(clinic, server, file):
    server.write(f"{CPUS}/{file}", "3")
    found = clinic.fault("isolation", "warning")
    assert "CPUs 2,4." in found["message"]
    server.write("etc/default/grub.d/other.cfg", "GRUB_CMDLINE_LINUX=quiet")
    clinic.obey({"commands": found["commands"][:1]})
    script = 'for file in *.cfg; do . "./$file"; done; echo "$GRUB_CMDLINE_LINUX"'
    booted = output_of(run("sh", "-c", script, cwd=server.root / "etc/default/grub.d"))
    assert booted == "quiet isolcpus=managed_irq,domain,2-4 nohz_full=2-4 rcu_nocbs=2-4\n"


def test_governor_matters_only_on_pollers(clinic, server):
    server.write(f"{CPUS}/cpu9/cpufreq/scaling_governor", "powersave")
    assert clinic.faults() == []
    server.write(f"{CPUS}/cpu3/cpufreq/scaling_governor", "powersave")
    clinic.obey(clinic.fault("governor", "warning"))
    assert clinic.faults() == []


def test_newest_revision_is_used_without_a_file(clinic):
    clinic.config["dataplane"]["slow-cpus"] = [40]
    clinic.store_config()
    [found] = clinic.findings("error")
    assert shlex.split(found["commands"][0]) == [
        *("sudo", "turnpike", "set", "dataplane/slow-cpus", "[1]")
    ]


def test_without_a_configuration_free_supported_cards_are_examined(clinic, server):
    clinic.config = None
    server.plug(NEIGHBOR, I350, "igb", group=5)
    server.give_to_kernel(FIRST, "ens1")
    server.give_to_kernel(SECOND, "ens2")
    server.route_through("ens2")
    assert FIRST in clinic.fault("driver", "warning")["message"]


def test_absolute_link_stays_under_the_root(clinic, server):
    server.link(f"{DDP}/ice.pkg", "/opt/ice.pkg")
    server.write("opt/ice.pkg", "package")
    assert clinic.faults() == []


def test_hosts_text_cannot_drive_the_terminal(clinic, server):
    server.bind(FIRST, "ice\x1b[2J\nok")
    assert r"ice\x1b[2J\x0aok" in clinic.doctor().stdout


@pytest.mark.parametrize(
    "dataplane",
    [{"max-sessions": 1024}, {"express-cpus": [0, 1], "slow-cpus": [0, 1], "max-sessions": 2**19}],
)
def test_data_plane_stays_within_the_hugepages_that_doctor_asks_for(network, dataplane):
    with Firewall(network.chassis) as firewall:
        firewall.start(null_config(dataplane=dataplane))
        taken = int(process_field(firewall.status()["dataplane"]["pid"], "HugetlbPages")) >> 10
        # On a machine without hugepages, the data plane says how many it would have taken.
        wanted = re.search(r"(\d+) MB of them", firewall.log.read_text())
        report = output_of(run(TURNPIKE, "doctor", "--state-dir", firewall.state_dir))
    needs = re.findall(r"up to (\d+) hugepages of (\d+) MB", report)
    per_node = sum(int(count) * int(size) for count, size in needs)
    nodes = len(list(Path("/", NODES).glob("node[0-9]*"))) or 1
    assert 0 < max(taken, int(wanted[1]) if wanted else 0) <= per_node * nodes
