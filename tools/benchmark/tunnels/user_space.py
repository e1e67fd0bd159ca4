"""How many packets strongSwan's user-space ESP encrypts on one CPU.

Every doubt goes to strongSwan. The sender and its way to the tun device have another CPU. Nothing
decrypts, as a plain socket takes the far charon's place once there are keys. A queue always stands
before charon, but is too short to overflow, so it spends no time on packets that are then lost.
"""

import contextlib
import socket
import time
import warnings
from collections.abc import Iterator

from ..failover.lab import Node, wait_until
from ..failover.worker import socket_on
from ..routing import wiring
from ..routing.flood import SO_RCVBUFFORCE, UDP_SEGMENT
from ..testbed import Testbed, off_the_device
from . import strongswan
from .sites import HOME, KEY, LYON, connection

HEADERS = 46  # Ethernet with its check sequence, IPv4 and UDP.
BURST = 32
WINDOW = 384  # A tun device's queue has room for 500.
WARM_UP = 0.2
SILENCE = 0.2  # After that, what was on its way counts as lost.
DISCARD_PORT, ESP_PORT = 9, 4500


@contextlib.contextmanager
def _encrypting(cpu: int) -> Iterator[tuple[Node, Node]]:
    """Yields the gateway that has charon on that CPU, and the one to which it sends."""
    with wiring.node("encrypts") as near, wiring.node("receives") as far:
        near.host.run(
            f"ip link add wire mtu 9000 type veth peer wire mtu 9000 netns {far.namespace}"
        )
        for node, site in ((near, HOME), (far, LYON)):
            node.host.run(
                f"ip address add {site.outer()}/24 dev wire; ip link set wire up\n"
                f"ip address add {site.host()} dev lo; ip link set lo up"
            )
        with strongswan.running(near.namespace, launcher=("taskset", "-c", str(cpu))) as own:
            near.host.run("ip link set ipsec0 mtu 8900")
            own.load(connection(HOME, LYON, key=KEY))
            with strongswan.running(far.namespace) as other:
                other.load(connection(LYON, HOME, key=KEY))
                own.initiate(LYON.name)
                wait_until(own.children, "strongSwan's tunnel")
            yield near, far


def _take_all(receiver: socket.socket) -> int:
    count = 0
    with contextlib.suppress(BlockingIOError):
        while receiver.recv(1):
            count += 1
    return count


class Load:
    def __init__(self, sender: socket.socket, receiver: socket.socket, payload: int) -> None:
        sender.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, payload)
        receiver.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
        receiver.setblocking(False)
        self._sender, self._receiver, self._burst = sender, receiver, bytes(payload * BURST)
        self._on_the_way = 0

    def offer(self, seconds: float) -> tuple[float, float]:
        """Gives the packets a second, and the share of the time in which the queue was long."""
        began = now = heard = time.monotonic()
        arrived, queued = 0, 0.0
        while now < began + seconds:
            if self._on_the_way + BURST <= WINDOW:
                self._sender.send(self._burst)
                self._on_the_way += BURST
            count = _take_all(self._receiver)
            arrived, self._on_the_way = arrived + count, self._on_the_way - count
            before, now = now, time.monotonic()
            if self._on_the_way > BURST:
                queued += now - before
            if count:
                heard = now
            elif now > heard + SILENCE:
                heard, self._on_the_way = now, 0
        return arrived / (now - began), queued / (now - began)


def esp_rate(testbed: Testbed, frame_size: int, seconds: float) -> float:
    """Packets a second with AES-256-GCM, for UDP in frames of that size. Warns if we limited it."""
    with (
        _encrypting(testbed.device_cpus[0]) as (near, far),
        socket_on(near, socket.SOCK_DGRAM) as sender,
        socket_on(far, socket.SOCK_DGRAM) as receiver,
        off_the_device(testbed),
    ):
        receiver.bind((LYON.outer(), ESP_PORT))
        sender.connect((LYON.host(), DISCARD_PORT))
        load = Load(sender, receiver, frame_size - HEADERS)
        load.offer(WARM_UP)
        rate, busy = load.offer(seconds)
    if busy < 0.9:
        warnings.warn(f"strongSwan had a queue for only {busy:.0%} of the time", stacklevel=2)
    return rate
