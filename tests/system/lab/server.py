"""A made-up server: the files under /sys, /proc and /lib that `turnpike doctor` reads."""

import shutil

CPUS = "sys/devices/system/cpu"
NODES = "sys/devices/system/node"
DEVICES = "sys/bus/pci/devices"
DDP = "lib/firmware/intel/ice/ddp"
E810, XL710, I350 = 0x1592, 0x1583, 0x1521
ETHERNET, DISK, BRIDGE = 0x020000, 0x010802, 0x060400
CARDS = "0000:3b:00.0", "0000:3b:00.1"


def pages(node, kilobytes=2048):
    return f"{NODES}/node{node}/hugepages/hugepages-{kilobytes}kB"


class Server:
    """Starts healthy: two sockets of eight cores, CPUs N and N + 16 sharing one, and an E810."""

    def __init__(self, root):
        self.root = root
        self.write(f"{CPUS}/online", "0-31")
        self.write(f"{CPUS}/isolated", "2-4")
        self.write(f"{CPUS}/nohz_full", "2-4")
        for cpu in range(32):
            threads = f"{cpu % 16},{cpu % 16 + 16}"
            self.write(f"{CPUS}/cpu{cpu}/topology/thread_siblings_list", threads)
            self.write(f"{CPUS}/cpu{cpu}/cpufreq/scaling_governor", "performance")
        self.write(f"{NODES}/online", "0-1")
        for node, cpus in enumerate(["0-7,16-23", "8-15,24-31"]):
            self.write(f"{NODES}/node{node}/cpulist", cpus)
            self.reserve(node, 1024)
            self.reserve(node, 0, kilobytes=1 << 20)
        self.fit_memory(gigabytes=64)
        self.write("proc/cpuinfo", "vendor_id\t: GenuineIntel\nflags\t\t: fpu sse2")
        self.write("proc/cmdline", "ro quiet")
        self.write("sys/firmware/acpi/tables/DMAR", "")
        self.write("sys/bus/pci/drivers/vfio-pci/bind", "")
        self.write("usr/bin/dpdk-devbind.py", "")
        self.write(f"{DDP}/ice-1.3.30.0.pkg", "package")
        self.link(f"{DDP}/ice.pkg", "ice-1.3.30.0.pkg")
        for group, address in enumerate(CARDS):
            self.plug(address, E810, "vfio-pci", group)

    def write(self, path, value):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{value}\n")

    def link(self, path, target):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).unlink(missing_ok=True)
        (self.root / path).symlink_to(target)

    def remove(self, pattern):
        for path in list(self.root.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    def fit_memory(self, gigabytes, page_kilobytes=2048):
        text = f"MemTotal:  {gigabytes << 20} kB\nHugepagesize:  {page_kilobytes} kB"
        self.write("proc/meminfo", text)

    def reserve(self, node, count, in_use=0, kilobytes=2048):
        self.write(f"{pages(node, kilobytes)}/nr_hugepages", count)
        self.write(f"{pages(node, kilobytes)}/free_hugepages", count - in_use)

    def plug(self, address, model, driver, group, kind=ETHERNET):
        self.describe(address, vendor="0x8086", device=hex(model), numa_node=0)
        self.write(f"{DEVICES}/{address}/class", f"{kind:#08x}")
        self.describe(address, current_link_width=16, current_link_speed="16.0 GT/s PCIe")
        self.describe(address, max_link_width=16, max_link_speed="16.0 GT/s PCIe")
        self.bind(address, driver)
        self.link(f"{DEVICES}/{address}/iommu_group", f"../../../../kernel/iommu_groups/{group}")
        self.write(f"sys/kernel/iommu_groups/{group}/devices/{address}", "")

    def describe(self, address, **files):
        for name, value in files.items():
            self.write(f"{DEVICES}/{address}/{name}", value)

    def bind(self, address, driver):
        self.link(f"{DEVICES}/{address}/driver", f"../../drivers/{driver}")

    def give_to_kernel(self, address, interface):
        self.bind(address, "ice")
        self.write(f"{DEVICES}/{address}/net/{interface}/operstate", "up")

    def route_through(self, interface):
        self.write("proc/net/route", f"Iface\tDestination\n{interface}\t00000000")
