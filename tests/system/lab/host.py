"""A Linux host: a network namespace in which tests run commands and open sockets."""

import itertools
import os
import socket
import subprocess
from pathlib import Path

from benchmark.namespaces import entered
from lab.programs import output_of, run
from lab.waiting import PATIENCE

serial_numbers = itertools.count()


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
        with entered(self.namespace):
            Path("/proc/sys", *name.split(".")).write_text(str(value))

    def socket(self, *arguments):
        """A socket stays in the namespace in which it was made."""
        with entered(self.namespace):
            made = socket.socket(*arguments)
        made.settimeout(PATIENCE)
        return made

    def ping(self, address, *options):
        """Sends one echo request, and says whether it was answered."""
        return self.run("ping", "-n", "-c", 1, "-W", PATIENCE, *options, address).returncode == 0

    def ping_in_vain(self, address):
        """Sends one echo request, for a test that watches the firewall drop it."""
        self.run("ping", "-n", "-c", 1, "-W", 0.01, address)
