"""A certificate authority for a lab, with its files in one folder."""

import functools
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
DAY = timedelta(days=1)
SHA256 = hashes.SHA256()


@dataclass(frozen=True)
class Identity:
    name: str  # A domain name, which the certificate vouches for.
    certificate: Path
    private_key: Path
    serial: int


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


class Authority:
    def __init__(self, folder: Path, name: str = "authority") -> None:
        self._folder, self._name = folder, name
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._lists = 0
        self.identity = functools.cache(self.issue)  # Issues one only if it has not yet.
        self.certificate = self._certify(name, self._key, x509.BasicConstraints(True, None))[0]

    def issue(
        self, name: str, digest: hashes.HashAlgorithm = SHA256, life: timedelta = DAY
    ) -> Identity:
        key, key_file = ec.generate_private_key(ec.SECP256R1()), self._folder / f"{name}.key"
        key_file.touch(0o600)
        key_file.write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        purpose = x509.SubjectAlternativeName([x509.DNSName(name)])
        file, serial = self._certify(name, key, purpose, digest, life)
        return Identity(name, file, key_file, serial)

    def revocation_list(self, *revoked: Identity, names_key: bool = True) -> Path:
        """Each supersedes those before it."""
        self._lists += 1
        now = datetime.now(UTC)
        builder = (
            x509.CertificateRevocationListBuilder()
            .issuer_name(_subject(self._name))
            .last_update(now - DAY)
            .next_update(now + DAY)
            .add_extension(x509.CRLNumber(self._lists), critical=False)
        )
        if names_key:
            builder = builder.add_extension(self._key_identifier(), critical=False)
        for identity in revoked:
            entry = x509.RevokedCertificateBuilder(identity.serial, now - DAY)
            builder = builder.add_revoked_certificate(entry.build())
        file = self._folder / f"{self._name}-{self._lists}.crl"
        file.write_bytes(builder.sign(self._key, SHA256).public_bytes(PEM))
        return file

    def _key_identifier(self) -> x509.AuthorityKeyIdentifier:
        return x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())

    def _certify(
        self,
        name: str,
        key: ec.EllipticCurvePrivateKey,
        purpose: x509.ExtensionType,
        digest: hashes.HashAlgorithm = SHA256,
        life: timedelta = DAY,
    ) -> tuple[Path, int]:
        """Gives the file and the serial number."""
        now, public = datetime.now(UTC), key.public_key()
        certificate = (
            x509.CertificateBuilder()
            .issuer_name(_subject(self._name))
            .subject_name(_subject(name))
            .public_key(public)
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - DAY)
            .not_valid_after(now + life)
            .add_extension(purpose, critical=False)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
            .add_extension(self._key_identifier(), critical=False)
            .sign(self._key, digest)
        )
        file = self._folder / f"{name}.pem"
        file.write_bytes(certificate.public_bytes(PEM))
        return file, certificate.serial_number
