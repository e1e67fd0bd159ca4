"""A Linux host: a network namespace in which tests run commands and open sockets."""

import contextlib
import ctypes
import itertools
import os
import socket
import subprocess
from pathlib import Path

from lab.programs import output_of, run
from lab.waiting import PATIENCE

CLONE_NEWNET = 0x40000000
libc = ctypes.CDLL(None, use_errno=True)
serial_numbers = itertools.count()


def enter_namespace(file):
    if libc.setns(file.fileno(), CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "setns")


class Host:
    def __init__(self, role):
        self.namespace = f"turnpike-test-{os.getpid()}-{next(serial_numbers)}-{role}"
        output_of(run("ip", "netns", "add", self.namespace))

    def close(self):
        output_of(run("ip", "netns", "delete", self.namespace))

    def run(self, *command):
        return run("ip", "netns", "exec", self.namespace, *command)

    def start(self, *command, log, **options):
        with log.open("w") as output:
            return subprocess.Popen(
                ["ip", "netns", "exec", self.namespace, *map(str, command)],
                stdout=output,
                stderr=output,
                **({"stdin": subprocess.DEVNULL} | options),
            )

    def ip(self, arguments):
        return output_of(run("ip", "-netns", self.namespace, *arguments.split()))

    def add_address(self, address, device="eth0"):
        # Deprecated, so that IPv6 uses it as a source only when a test asks for it.
        self.ip(f"address replace {address} dev {device} preferred_lft 0 nodad")

    def sysctl(self, name, value):
        with self._entered():
            Path("/proc/sys", *name.split(".")).write_text(str(value))

    def socket(self, *arguments):
        """A socket stays in the namespace in which it was made."""
        with self._entered():
            made = socket.socket(*arguments)
        made.settimeout(PATIENCE)
        return made

    def ping(self, address, *options):
        """Sends one echo request, and says whether it was answered."""
        return self.run("ping", "-n", "-c", 1, "-W", PATIENCE, *options, address).returncode == 0

    def ping_in_vain(self, address):
        """Sends one echo request, for a test that watches the firewall drop it."""
        self.run("ping", "-n", "-c", 1, "-W", 0.01, address)

    @contextlib.contextmanager
    def _entered(self):
        with (
            Path("/proc/thread-self/ns/net").open() as home,
            Path("/run/netns", self.namespace).open() as target,
        ):
            enter_namespace(target)
            try:
                yield
            finally:
                enter_namespace(home)
