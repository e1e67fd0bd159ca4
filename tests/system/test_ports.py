"""The kinds of port that the other tests, on taps, do not use."""

import contextlib
import os
import re
import subprocess

import pytest

from lab.firewall import Firewall
from lab.network import CLIENT, LAN, MASQUERADE, SERVER, WAN, Network, lab_config
from lab.programs import output_of, stop
from lab.traffic import Tcp
from lab.waiting import wait_until


class Peer:
    """dpdk-testpmd at its prompt, as the far end of two memif links."""

    BURST = 32

    def __init__(self, host, folder):
        self._log = folder / "testpmd.log"
        self.device = "net_memif{index},id={index},socket-abstract=no,socket=" + f"{folder}/memif"
        cpu = min(os.sched_getaffinity(0))
        self._process = host.start(
            *("stdbuf", "--output=L", "dpdk-testpmd", f"--lcores=0@{cpu},1@{cpu}"),
            *("--no-huge", "-m", 256, "--no-shconf", "--no-pci", "--no-telemetry"),
            *(f"--vdev={self.device.format(index=index)},role=server" for index in (0, 1)),
            *("--", "--interactive", "--forward-mode=rxonly", "--total-num-mbufs=8192"),
            *(f"--eth-peer={link.index},{link.firewall_mac}" for link in (LAN, WAN)),
            *(f"--tx-ip={CLIENT[4]},{SERVER[4]}", "--no-lsc-interrupt", "--disable-link-check"),
            log=self._log,
            stdin=subprocess.PIPE,
            env=os.environ | {"RUNTIME_DIRECTORY": str(folder)},
        )

    def close(self):
        self._process.stdin.close()
        stop(self._process)

    def ask(self, command, pattern):
        """Types a command, and returns what `pattern` captures in the output that follows."""
        start = len(self._log.read_text())
        self._process.stdin.write(f"{command}\n".encode())
        self._process.stdin.flush()
        answer = re.compile(pattern)
        return wait_until(lambda: answer.search(self._log.read_text(), start), command)[1]

    def link(self, port):
        return self.ask(f"show port info {port}", r"Link status: (\w+)\n")

    def received(self, port):
        return int(self.ask(f"show port stats {port}", r"RX-packets: (\d+) "))


def test_memif_with_testpmd_as_the_peer(network, tmp_path):
    with contextlib.closing(Peer(network.chassis, tmp_path)) as peer:
        assert peer.link(0) == "down"
        config = lab_config(
            device=peer.device + ",role=client",
            neighbors=[{"interface": WAN.interface, "address": SERVER[4], "mac": WAN.host_mac}],
        )
        del config["ports"]["dmz"], config["interfaces"]["servers"]
        with Firewall(network.chassis) as firewall:
            firewall.start(config)
            wait_until(lambda: peer.link(0) == peer.link(1) == "up", "the memif links")

            # Both ports send the client's packets, which from the outside are forgeries.
            packets = 2 * Peer.BURST
            peer.ask("start tx_first 2", r"(packet forwarding)")
            wait_until(lambda: peer.received(WAN.index) == packets, "the packets to cross")
            wait_until(lambda: firewall.drops().total() == packets, "the forgeries to be dropped")
            assert peer.received(LAN.index) == 0


@pytest.mark.usefixtures("root")
def test_af_xdp_on_veth():
    config = lab_config(device="net_af_xdp{index},iface={port}", nat={"source": [MASQUERADE]})
    with Network(taps=False) as network, network.firewall(config) as firewall:
        # No tap lies in between, where the kernel would finish checksums and segments.
        for host in (network.client, network.server):
            output_of(host.run("ethtool", "--offload", "eth0", "tx", "off"))
        for address in SERVER.values():
            with Tcp(network.client, network.server, (address, 5000)) as talk:
                assert talk.open().echo(500_000)
        assert firewall.status()["packets"]["express"] > 0


def test_null_port_starts_and_its_endless_junk_is_dropped(network):
    with Firewall(network.chassis) as firewall:
        firewall.start(lab_config(device="net_null{index}"))
        wait_until(lambda: firewall.status()["packets"]["dropped"] > 10_000, "drops")
        assert firewall.status()["sessions"]["opened"] == 0
