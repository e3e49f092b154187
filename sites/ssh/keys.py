"""Reading the gateway's own keys, with their passphrase and their certificates."""

import time
from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import SSHCertificate, load_ssh_public_identity
from paramiko.pkey import UnknownKeyType

from sites.ssh.errors import Misconfigured

_UNUSABLE = (OSError, ValueError, TypeError, UnsupportedAlgorithm, UnknownKeyType, paramiko.SSHException)


def private_key(file: str, passphrase_file: str = "") -> paramiko.PKey:
    """Load a private key. As with ssh, a certificate in FILE-cert.pub is shown in place of the bare key."""
    try:
        try:
            key = paramiko.PKey.from_path(file)
        except TypeError:  # how cryptography asks for a passphrase
            key = _unlocked(file, passphrase_file)
        certificate = certificate_of(key)
    except _UNUSABLE as error:
        raise Misconfigured(
            f"Cannot use the key {file} ({error}). It must be a private Ed25519, ECDSA or RSA key."
        ) from error
    # sshd would only say no, and count that towards a ban.
    if certificate and certificate.valid_before <= time.time():
        end = datetime.fromtimestamp(certificate.valid_before, UTC)
        raise Misconfigured(f"The certificate {file}-cert.pub expired on {end:%F at %R} UTC. Have it renewed.")
    return key


def certificate_of(key: paramiko.PKey) -> SSHCertificate | None:
    if not (blob := key.public_blob):
        return None
    identity = load_ssh_public_identity(blob.key_type.encode() + b" " + b64encode(blob.key_blob))
    return identity if isinstance(identity, SSHCertificate) else None


def _unlocked(file: str, passphrase_file: str) -> paramiko.PKey:
    if not passphrase_file:
        raise Misconfigured(f"The key {file} has a passphrase. Put it into a file, and give --passphrase-file.")
    try:
        passphrase = Path(passphrase_file).read_bytes().partition(b"\n")[0].removesuffix(b"\r")
    except OSError as error:
        raise Misconfigured(f"Cannot read the passphrase from {passphrase_file}: {error.strerror}.") from error
    try:
        return paramiko.PKey.from_path(file, passphrase)  # type: ignore[arg-type]
    except (ValueError, TypeError) as error:
        raise Misconfigured(f"The passphrase in {passphrase_file} does not open the key {file}.") from error
