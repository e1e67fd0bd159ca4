"""The lab's network with a sign-in page, and a client of it that is no browser."""

import contextlib
import http.client
import socket
import ssl
import subprocess
from typing import NamedTuple
from urllib.parse import urlencode

from lab.network import INSIDE, OUTBOUND
from lab.programs import TURNPIKE, output_of
from lab.traffic import family_of
from lab.waiting import wait_until


class Page(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage
    certificate: bytes


def with_portal(config, taps, certificate, **users):
    """Only the group staff gets out. `taps` is the host whose namespace gets the tap."""
    config["interfaces"]["inside"]["tap"] = True
    config["zones"]["trust"]["host-inbound"].append("sign-in")
    return config | {
        "host": {"namespaces": taps.namespace},
        "users": {"portal": {"certificate": str(certificate)}} | users,
        "policies": [OUTBOUND | {"user": ["group/staff"]}],
    }


def set_account(firewall, user, password, groups="staff"):
    command = [TURNPIKE, "account", "set", user, "--groups", groups]
    command += ["--state-dir", firewall.state_dir]
    output_of(subprocess.run(command, input=password, text=True, capture_output=True, check=False))


@contextlib.contextmanager
def requesting(host, path="/", form=None, source="", headers=None, at=None):
    """Sends a request, by default to the inside address, and yields its connection."""
    address = at or INSIDE[6 if ":" in source else 4]
    name = f"[{address}]" if ":" in address else address
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with host.socket(family_of(address), socket.SOCK_STREAM) as plain:
        plain.bind((source, 0))
        plain.connect((address, 443))
        with contextlib.closing(http.client.HTTPConnection(name)) as connection:
            connection.sock = context.wrap_socket(plain)
            sent = {"Host": name, "Origin": f"https://{name}"} | (headers or {})
            body = None if form is None else urlencode(form)
            connection.request("GET" if form is None else "POST", path, body, sent)
            yield connection


def fetch(*arguments, **options):
    with requesting(*arguments, **options) as connection:
        certificate = connection.sock.getpeercert(binary_form=True)
        reply = connection.getresponse()
        return Page(reply.status, reply.read().decode(), reply.headers, certificate)


def wait_for_page(host, at=None):
    def answers():
        with contextlib.suppress(OSError):
            return fetch(host, at=at)
        return None

    return wait_until(answers, "the sign-in page")
