"""The rarer turns of IKE against a stock strongSwan, in the lab of test_ipsec_ike.py."""

# The fixtures are imported, and then named as arguments.
# ruff: noqa: F401, F811

import codecs
import dataclasses
import os
import re
import signal
from datetime import timedelta
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes

from benchmark.tunnels import lab as labs
from benchmark.tunnels.sites import HOME, LYON, PORTO
from lab.tunnels import GIVING_UP
from lab.waiting import wait_until
from test_ipsec_ike import authority, certificates, hub, ike_of, shared_hub

IKEV1 = {
    "ike": {"version": 1, "proposals": "aes256-sha256-modp2048"},
    "child": {"esp_proposals": "aes256gcm16-modp2048"},
}


def test_the_key_of_one_tunnel_does_not_open_another(hub):
    key = "this is Porto's alone"
    hub.connect_porto(ours={"pre-shared-key": key}, key=key)
    hub.configure_lyon(ours={"initiate": False}, key=key)

    def is_refused():
        hub.lyon.initiate(HOME.name)
        return "another pre-shared key" in hub.shown()["reason"]

    wait_until(is_refused, "Lyon to be refused")


def test_a_wildcard_in_its_identity_does_not_take_a_peer_to_another_tunnel(hub):
    key = "this is Porto's alone"
    anyone = "*." + LYON.domain.partition(".")[2]
    hub.connect_porto(ours={"pre-shared-key": key, "peer-id": anyone}, key=key)
    hub.configure_lyon(ours={"initiate": False, "peer-id": LYON.domain}, local_id=LYON.domain)
    hub.be_called_by(LYON)
    hub.lyon.stop()
    hub.lyon.start()
    hub.load_lyon(local_id="*" + LYON.domain[1:])
    hub.lyon.initiate(HOME.name)
    wait_until(lambda: "AUTHENTICATION_FAILED" in hub.lyon.log.read_text(), "a refusal")
    assert not ike_of(hub.lyon)


def test_a_peer_calls_with_ikev1(hub):
    hub.configure_lyon(ours={"version": 1, "initiate": False}, **IKEV1)
    hub.be_called_by(LYON)


def test_ikev1_renews_its_keys(hub):
    hub.connect_lyon(ours={"version": 1, "key-lifetime": 2}, **IKEV1)
    with hub.never_down():
        wait_until(lambda: hub.shown()["rekeys"] >= 2, "two rekeys", GIVING_UP)


def test_a_wrong_key_is_named_in_ikev1(hub):
    hub.configure_lyon(ours={"version": 1}, key="not what Turnpike has", **IKEV1)
    hub.wait_for_reason("pre-shared key")


def test_a_peer_without_forward_secrecy_is_named_at_the_first_rekey(hub):
    hub.connect_lyon(ours={"key-lifetime": 2}, child={"esp_proposals": "aes256gcm16"})
    wait_until(lambda: "forward secrecy" in hub.log.read_text(), "a line in the log", GIVING_UP)


@pytest.mark.parametrize("key", ["certificate", "authorities", "revocation-lists"])
def test_a_file_that_holds_something_else_keeps_the_tunnel_down(hub, certificates, tmp_path, key):
    file = tmp_path / "nonsense"
    file.write_text("nonsense\n")
    hub.configure_lyon(certificates, {key: str(file) if key == "certificate" else [str(file)]})
    hub.wait_for_reason("nonsense|holds no revocation list")


def test_a_long_revocation_list_is_read_to_its_end(hub, authority, certificates):
    peer = authority.identity(LYON.domain)
    others = [dataclasses.replace(peer, serial=serial) for serial in range(1, 4000)]
    revoked = authority.revocation_list(*others, peer)
    assert revoked.stat().st_size > 1 << 16
    hub.configure_lyon(certificates, {"revocation-lists": [str(revoked)]})
    hub.wait_for_reason("is revoked")


def test_a_list_counts_that_does_not_name_its_authoritys_key(hub, authority, certificates):
    """That is how `openssl ca -gencrl` makes one."""
    revoked = authority.revocation_list(authority.identity(LYON.domain), names_key=False)
    hub.configure_lyon(certificates, {"revocation-lists": [str(revoked)]})
    hub.wait_for_reason("is revoked")


@pytest.mark.parametrize("order", [1, -1], ids=["old-first", "new-first"])
def test_an_older_list_hides_no_newer_one(hub, authority, certificates, order):
    lists = [
        authority.revocation_list(),
        authority.revocation_list(authority.identity(LYON.domain)),
    ]
    hub.configure_lyon(certificates, {"revocation-lists": [str(one) for one in lists[::order]]})
    hub.wait_for_reason("is revoked")


def test_a_certificate_that_expires_ends_its_tunnel_at_a_rekey(hub, authority, certificates):
    authority.issue(LYON.domain, life=timedelta(seconds=8))
    hub.connect_lyon(certificates, {"lifetime": 10})
    hub.wait_for_reason("expired|certificate")


@pytest.mark.filterwarnings("ignore:SHA1 signatures")
def test_a_certificate_signed_with_sha1_needs_legacy_algorithms(hub, authority, certificates):
    authority.issue(LYON.domain, hashes.SHA1())
    hub.configure_lyon(certificates)
    hub.wait_for_reason("certificate")
    hub.connect_lyon(certificates, tunnel={"legacy-algorithms": True})


def test_a_new_charon_calls_back_a_peer_behind_a_nat(hub):
    hub.connect_porto()
    old = ike_of(hub.porto)
    os.kill(hub.charon_pid(), signal.SIGKILL)
    wait_until(lambda: ike_of(hub.porto) - old, "IKE to come back")
    wait_until(lambda: labs.has_own_keys(hub.turnpike, PORTO), "new keys")
    hub.wait_for_traffic(PORTO)


def test_charon_has_no_privilege_and_no_socket_but_its_two(hub):
    hub.connect_lyon()
    process = Path(f"/proc/{hub.charon_pid()}")
    status = (process / "status").read_text()
    assert re.search(r"^CapPrm:\s+0+$", status, re.MULTILINE)
    assert not re.search(r"^Uid:.*\b0\b", status, re.MULTILINE)
    opened = [str(file.readlink()) for file in (process / "fd").iterdir() if int(file.name) > 2]
    assert sum(name.startswith("socket:") for name in opened) == 2, opened


def test_files_saved_on_windows_read_like_any_other(hub, authority, certificates, tmp_path):
    def resaved(file):
        copy = tmp_path / f"windows-{Path(file).name}"
        copy.touch(0o600)
        copy.write_bytes(codecs.BOM_UTF8 + Path(file).read_bytes().replace(b"\n", b"\r\n"))
        return str(copy)

    ours = {
        "certificate": resaved(certificates.ike["certificate"]),
        "private-key": {"file": resaved(certificates.ike["private-key"]["file"])},
        "authorities": [resaved(authority.certificate)],
        "revocation-lists": [resaved(authority.revocation_list())],
        "revocation": "strict",
    }
    hub.connect_lyon(certificates, ours)
