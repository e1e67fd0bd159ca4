"""Debian's strongSwan in a network namespace, with its sockets in a folder of its own.

It does ESP in user space, with `kernel-libipsec`, and so always sends it in UDP.
"""

import contextlib
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import BenchError, UnavailableError
from ..failover.lab import wait_until
from ..hosts import HERE, last_lines

CHARON = Path("/usr/lib/ipsec/charon")
PACKAGES = (
    "strongswan-charon strongswan-swanctl libcharon-extra-plugins libstrongswan-standard-plugins"
)
CREDENTIAL_PLUGINS = "random nonce openssl pem pkcs1 pkcs8 x509 pubkey"
PLUGINS = (
    f"aesni {CREDENTIAL_PLUGINS} revocation constraints kdf "
    "kernel-libipsec! kernel-netlink socket-default! vici!"
)
READY = "worker threads"
# Where its process id goes is compiled in. `ip netns exec` keeps the mount from everyone else.
WITH_OWN_RUN = 'mount -t tmpfs tmpfs /run && exec "$0"'

Settings = Mapping[str, Any]  # A mapping within is a section, and a list has several values.


def settings_text(settings: Settings) -> str:
    def entry(key: str, value: Any) -> str:
        if isinstance(value, Mapping):
            return f"{key} {{\n{settings_text(value)}}}\n"
        return f'{key} = "{",".join(value) if isinstance(value, list) else value}"\n'

    return "".join(entry(key, value) for key, value in settings.items())


def _parse_section(lines: Iterator[str]) -> dict[str, Any]:
    """Of `swanctl --pretty`, up to the closing brace."""
    section: dict[str, Any] = {}
    while (line := next(lines)) != "}":
        key, _, value = line.partition(" = ")
        if line.endswith(" {"):
            section[line.removesuffix(" {")] = _parse_section(lines)
        else:
            section[key] = list(iter(lines.__next__, "]")) if value == "[" else value
    return section


@dataclass(frozen=True)
class Connection:
    """As strongSwan sees it. It has one child of the same name, and either a key or a certificate.

    `ike` and `child` have further keys of swanctl.conf.
    """

    name: str
    local: str
    remote: str
    local_prefixes: Sequence[str]
    remote_prefixes: Sequence[str]
    key: str | None = None
    certificate: Path | None = None
    private_key: Path | None = None
    authority: Path | None = None
    local_id: str | None = None
    remote_id: str | None = None
    ike: Settings = field(default_factory=dict)
    child: Settings = field(default_factory=dict)

    @property
    def identities(self) -> tuple[str, str]:
        return self.local_id or self.local, self.remote_id or self.remote

    def section(self) -> Settings:
        local, remote = ({"auth": "psk", "id": identity} for identity in self.identities)
        if not self.key:
            local |= {"auth": "pubkey", "certs": str(self.certificate)}
            remote |= {"auth": "pubkey", "cacerts": str(self.authority)}
        child = {
            "local_ts": list(self.local_prefixes),
            "remote_ts": list(self.remote_prefixes),
            "esp_proposals": "aes256gcm16-x25519",
            **self.child,
        }
        return {
            "local_addrs": self.local,
            "remote_addrs": self.remote,
            "proposals": "aes256gcm16-prfsha256-x25519",
            "local": local,
            "remote": remote,
            "children": {self.name: child},
            **self.ike,
        }

    def secret(self) -> Settings:
        own, other = self.identities
        return {"secret": self.key, "id-local": own, "id-remote": other}


@dataclass
class Strongswan:
    namespace: str
    folder: Path
    options: Settings  # Of `charon` in strongswan.conf.
    launcher: Sequence[str]
    _processes: contextlib.ExitStack

    @property
    def log(self) -> Path:
        return self.folder / "charon.log"

    @property
    def _environment(self) -> list[str]:
        folder = self.folder
        return ["env", f"STRONGSWAN_CONF={folder}/strongswan.conf", f"SWANCTL_DIR={folder}"]

    def swanctl(self, *words: str) -> str:
        return HERE.run(shlex.join([*self._environment, "swanctl", *words]))

    def load(self, *connections: Connection) -> None:
        """In the place of those before. Their SAs stay."""
        settings = {
            "connections": {one.name: one.section() for one in connections},
            "secrets": {f"ike-{one.name}": one.secret() for one in connections if one.key},
        }
        (self.folder / "private").mkdir(exist_ok=True)
        for file in {one.private_key for one in connections if one.private_key}:
            shutil.copy(file, self.folder / "private")
        (self.folder / "swanctl.conf").write_text(settings_text(settings))
        self.swanctl("--load-creds", "--clear", "--noprompt")
        self.swanctl("--load-conns")

    def initiate(self, name: str) -> None:
        """Does not wait for the outcome."""
        self.swanctl("--initiate", "--child", name, "--timeout", "-1")

    def associations(self) -> list[dict[str, Any]]:
        """IKE's, as vici has them, and with the connection's `name`."""
        lines = map(str.strip, self.swanctl("--list-sas", "--pretty").splitlines())
        events = [_parse_section(lines) for line in lines if line == "list-sa event {"]
        return [{"name": name, **keys} for event in events for name, keys in event.items()]

    def children(self) -> list[dict[str, Any]]:
        """Those that carry traffic."""
        every = (child for one in self.associations() for child in one["child-sas"].values())
        return [child for child in every if child["state"] == "INSTALLED"]

    def start(self) -> None:
        (self.folder / "strongswan.conf").write_text(settings_text(self._settings()))
        command = [
            *("setpriv", "--pdeathsig=KILL", *self.launcher, *self._environment),
            *("ip", "netns", "exec", self.namespace, "sh", "-c", WITH_OWN_RUN, str(CHARON)),
        ]
        with self.log.open("w") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._processes.callback(process.wait)
        self._processes.callback(process.kill)
        wait_until(lambda: READY in self.log.read_text() or process.poll() is not None, "charon")
        if process.poll() is not None:
            raise BenchError(f"strongSwan did not start:{last_lines(self.log)}")

    def stop(self) -> None:
        """Without a word to its peers."""
        self._processes.close()

    def _settings(self) -> Settings:
        socket = {"socket": f"unix://{self.folder}/charon.vici"}
        log = {"default": 1, "time_format": "%T", "time_add_ms": "yes", "ike_name": "yes"}
        return {
            "charon": {
                "load": PLUGINS,
                "filelog": {"stderr": log},
                "plugins": {"vici": socket},
                **self.options,
            },
            "swanctl": {"load": CREDENTIAL_PLUGINS, **socket},
        }


@contextlib.contextmanager
def running(
    namespace: str, options: Settings | None = None, launcher: Sequence[str] = ()
) -> Iterator[Strongswan]:
    """The namespace needs an address within each local prefix, for the routes into the tunnel."""
    if not (CHARON.parent / "plugins/libstrongswan-kernel-libipsec.so").exists():
        raise UnavailableError(f"it needs the packages {PACKAGES}")
    with (
        tempfile.TemporaryDirectory(prefix="turnpike-strongswan.") as folder,
        contextlib.ExitStack() as processes,
    ):
        strongswan = Strongswan(namespace, Path(folder), options or {}, launcher, processes)
        strongswan.start()
        yield strongswan
