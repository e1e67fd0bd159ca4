"""TCP and UDP between the sockets of two hosts, whose kernels check all that arrives."""

import contextlib
import itertools
import random
import select
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

IP_RECVERR, IPV6_RECVERR = 11, 25

# No two conversations share a client port, so none meets a session that another test left.
client_ports = itertools.count(20000)


class Endpoint(NamedTuple):
    address: str
    port: int


class IcmpError(NamedTuple):
    sender: str
    type: int
    code: int
    mtu: int = 0


def bound_socket(host, kind, family, endpoint):
    made = host.socket(family, kind)
    made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    made.bind(endpoint)
    return made


def family_of(address):
    return socket.AF_INET6 if ":" in address else socket.AF_INET


class Conversation(contextlib.ExitStack):
    """A client socket aimed at `to`, and a server socket that waits for it.

    `listen` is where the server waits, if NAT makes that differ from `to`. Once the conversation is
    open, `seen_source` is the client as the server sees it.
    """

    kind = None

    def __init__(self, client, server, to, listen=None, source="", source_port=None):
        super().__init__()
        self.to = Endpoint(*to)
        family = family_of(self.to.address)
        self.client = self.enter_context(
            bound_socket(client, self.kind, family, (source, source_port or next(client_ports)))
        )
        self.server = self.enter_context(bound_socket(server, self.kind, family, listen or to))

    @property
    def source(self):
        return Endpoint(*self.client.getsockname()[:2])

    @property
    def seen_source(self):
        return Endpoint(*self.server.getpeername()[:2])

    def has_reached_server(self):
        return bool(select.select([self.server], [], [], 0)[0])

    def echo(self, size=100):
        """Sends random bytes to the server and back, and says whether they arrived unchanged."""
        data = random.randbytes(size)
        there = self.carry(self.client, self.server, data)
        return there == data and self.carry(self.server, self.client, data) == data


class Tcp(Conversation):
    kind = socket.SOCK_STREAM

    def knock(self):
        """Sends the SYN, and waits for nothing."""
        self.server.listen()
        self.client.setblocking(False)
        self.client.connect_ex(self.to)

    def open(self):
        with self.server as listener:
            listener.listen()
            self.client.connect(self.to)
            self.server = self.enter_context(listener.accept()[0])
        self.server.settimeout(self.client.gettimeout())
        return self

    @staticmethod
    def carry(sender, receiver, data):
        with ThreadPoolExecutor(1) as thread, receiver.makefile("rb") as stream:
            sending = thread.submit(sender.sendall, data)
            received = stream.read(len(data))
            sending.result()
        return received


class Udp(Conversation):
    kind = socket.SOCK_DGRAM

    def knock(self, size=10):
        """Sends one datagram, and waits for nothing."""
        self.client.connect(self.to)
        self.client.send(bytes(size))

    def open(self):
        self.knock()
        self.server.connect(self.server.recvfrom(65535)[1])
        return self

    @staticmethod
    def carry(sender, receiver, data):
        sender.send(data)
        return receiver.recv(65535)

    def limit_hops(self, hops):
        self._set_option(socket.IP_TTL, socket.IPV6_UNICAST_HOPS, hops)

    def provoke_error(self, size=10):
        """Sends one datagram and returns the ICMP error about it.

        The kernel finds the socket by the error's quote, so one that arrives has a correct quote.
        """
        self._set_option(IP_RECVERR, IPV6_RECVERR, 1)
        self.knock(size)
        assert select.select([self.client], [], [], self.client.gettimeout())[0], "no error came"
        _, [(_, _, report)], _, _ = self.client.recvmsg(0, 1024, socket.MSG_ERRQUEUE)
        # A struct sock_extended_err, and then the sender's struct sockaddr_in or sockaddr_in6.
        kind, code, mtu = struct.unpack_from("=5xBBxI", report)
        sender = report[20:24] if self.client.family == socket.AF_INET else report[24:40]
        return IcmpError(socket.inet_ntop(self.client.family, sender), kind, code, mtu)

    def _set_option(self, for_ipv4, for_ipv6, value):
        if self.client.family == socket.AF_INET:
            self.client.setsockopt(socket.IPPROTO_IP, for_ipv4, value)
        else:
            self.client.setsockopt(socket.IPPROTO_IPV6, for_ipv6, value)
