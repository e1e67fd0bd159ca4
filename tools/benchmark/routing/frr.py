"""Debian's FRR in a network namespace, with its sockets in a folder of its own."""

import contextlib
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import BenchError, UnavailableError
from ..failover.lab import wait_until
from ..hosts import HERE, last_lines

DAEMONS = Path("/usr/lib/frr")
# By daemon: what a configuration that needs it says.
NEEDED_FOR = {
    "zebra": "",
    "bfdd": "bfd",
    "bgpd": "router bgp",
    "ospfd": "router ospf\n",
    "ospf6d": "router ospf6",
}


@dataclass
class Frr:
    namespace: str
    configuration: str
    folder: Path
    _processes: contextlib.ExitStack

    @property
    def vtysh_options(self) -> list[str]:
        return ["--vty_socket", str(self.folder), "--config_dir", str(self.folder)]

    def vtysh(self, *commands: str) -> str:
        words = [word for command in commands for word in ("-c", command)]
        return HERE.run(shlex.join(["vtysh", *self.vtysh_options, *words]))

    def start(self) -> None:
        for daemon, sign in NEEDED_FOR.items():
            if sign in self.configuration:
                self._start(daemon)
        (self.folder / "vtysh.conf").touch()
        (self.folder / "frr.conf").write_text(self.configuration)
        HERE.run(shlex.join(["vtysh", *self.vtysh_options, "-f", f"{self.folder}/frr.conf"]))

    def stop(self) -> None:
        self._processes.close()

    def _start(self, daemon: str) -> None:
        vty = self.folder / f"{daemon}.vty"
        vty.unlink(missing_ok=True)
        command = [
            *("nice", "-n", "-5"),  # As FRR's service has it.
            *("ip", "netns", "exec", self.namespace, f"{DAEMONS}/{daemon}"),
            *("--vty_port=0", "--config_file=/dev/null", f"--vty_socket={self.folder}"),
            *(f"--socket={self.folder}/zserv.api", f"--pid_file={self.folder}/{daemon}.pid"),
            *([f"--bfdctl={self.folder}/bfdd.sock"] if daemon == "bfdd" else []),
        ]
        with (self.folder / f"{daemon}.log").open("w") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._processes.callback(process.wait)
        self._processes.callback(process.kill)
        wait_until(lambda: vty.exists() or process.poll() is not None, f"FRR's {daemon}")
        if process.poll() is not None:
            raise BenchError(f"{daemon} did not start:{last_lines(Path(log.name))}")


@contextlib.contextmanager
def running(namespace: str, configuration: str) -> Iterator[Frr]:
    if not (DAEMONS / "zebra").exists():
        raise UnavailableError("it needs the package frr")
    with (
        tempfile.TemporaryDirectory(prefix="turnpike-frr.") as folder,
        contextlib.ExitStack() as processes,
    ):
        shutil.chown(folder, "frr", "frr")
        frr = Frr(namespace, configuration, Path(folder), processes)
        frr.start()
        yield frr
