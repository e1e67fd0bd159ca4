"""Whole frames on a host's link, for what its kernel cannot send by itself, such as VLAN tags."""

import socket
import struct
import time

from scapy.layers.l2 import Ether

from lab.waiting import PATIENCE

ETH_P_ALL, SOL_PACKET, PACKET_AUXDATA, TP_STATUS_VLAN_VALID = 3, 263, 8, 0x10


class Wire:
    def __init__(self, host):
        self._socket = host.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self._socket.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
        self._socket.bind(("eth0", ETH_P_ALL))

    def close(self):
        self._socket.close()

    def send(self, frame):
        self._socket.send(bytes(frame))

    def receive(self, layer):
        """The next frame to arrive that has `layer`."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            data, [(_, _, details)], _, (_, _, direction, *_) = self._socket.recvmsg(65535, 1024)
            frame = Ether(with_tag_restored(data, details))
            if direction != socket.PACKET_OUTGOING and layer in frame:
                return frame
        raise TimeoutError(f"no frame with {layer.__name__} came")


def with_tag_restored(data, details):
    """The kernel moves a frame's VLAN tag into a struct tpacket_auxdata."""
    status, control, protocol = struct.unpack("=I12xHH", details)
    if not status & TP_STATUS_VLAN_VALID:
        return data
    return data[:12] + struct.pack("!HH", protocol, control) + data[12:]
