"""Which keys a host may show, by a known_hosts file. paramiko's own reader knows no `@` lines and no wildcards."""

import re
import time
from base64 import b64decode
from dataclasses import dataclass, field
from pathlib import Path

import paramiko
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, SSHCertificateType
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey

from sites.ssh.errors import HostKeyRefused, Misconfigured
from sites.ssh.keys import certificate_of

CERTIFIED = "-cert-v01@openssh.com"


@dataclass
class Trust:
    host: str
    name: str  # as the file spells it, with the port
    file: str
    pinned: list[paramiko.PKey] = field(default_factory=list)
    authorities: list[paramiko.PKey] = field(default_factory=list)
    revoked: list[paramiko.PKey] = field(default_factory=list)

    def rank(self, algorithm: str) -> int:
        """Rank a host key algorithm. A host has several keys, and shows the first that is asked for."""
        if algorithm.endswith(CERTIFIED):
            return 0 if self.authorities else 3
        kind = "ssh-rsa" if algorithm.startswith("rsa-") else algorithm
        return 1 if any(key.get_name() == kind for key in self.pinned) else 2

    def require(self, key: paramiko.PKey) -> None:
        shown = f"{key.get_name()} {key.fingerprint}"
        if key in self.revoked:
            raise HostKeyRefused(f"The host key of {self.name}, {shown}, is revoked in {self.file}. Tell the site.")
        if key in self.pinned:
            return
        if self.authorities and key.public_blob:
            if fault := self._fault(key):
                raise HostKeyRefused(f"The host certificate of {self.name} {fault}. Tell the site, or pin {shown}.")
        elif self.pinned:
            raise HostKeyRefused(
                f"The host key of {self.host} has changed: it is now {shown}, and {self.pinned[0].fingerprint} is "
                f"pinned. Ask the site why before you edit {self.file}."
            )
        else:
            raise HostKeyRefused(
                f"The host key of {self.name} is unknown: {shown}. Compare it with the fingerprint that the site "
                f"publishes, then add it to {self.file} (ssh-keyscan prints the line)."
            )

    def _fault(self, key: paramiko.PKey) -> str | None:
        try:
            certificate = certificate_of(key)
            assert certificate
            certificate.verify_cert_signature()
        except (ValueError, InvalidSignature, UnsupportedAlgorithm):
            return "has no valid signature"
        signer = certificate.signature_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).split()[1].decode()
        trusted = [each.get_base64() for each in self.authorities if each not in self.revoked]
        # The library does not tell the signature's algorithm. It follows the signer's key and two lengths.
        algorithm = b64decode(certificate.public_bytes().split()[1]).rpartition(b64decode(signer))[2][8:]
        faults = {
            f"is not signed by an authority that {self.file} trusts": signer not in trusted,
            "is signed with SHA-1": algorithm.startswith(b"ssh-rsa"),
            "is a user's certificate": certificate.type is not SSHCertificateType.HOST,
            f"does not name {self.host}": self.host.lower().encode() not in certificate.valid_principals,
            "has expired, or is not valid yet": not certificate.valid_after <= time.time() < certificate.valid_before,
            "has a critical option": bool(certificate.critical_options),
        }
        return next((fault for fault, applies in faults.items() if applies), None)


def trust_in(host: str, port: int, file: str) -> Trust:
    trust = Trust(host, host if port == 22 else f"[{host}]:{port}", file)
    try:
        for line in Path(file).read_text().splitlines():
            words = line.split()
            marker = words.pop(0) if words and words[0].startswith("@") else ""
            if len(words) < 3 or words[0].startswith("#"):
                continue
            # As in OpenSSH, an authority's line need not name the port.
            is_meant = _matches(words[0], trust.name) or (marker and _matches(words[0], host))
            keys = {"": trust.pinned, "@cert-authority": trust.authorities, "@revoked": trust.revoked}.get(marker)
            if is_meant and keys is not None and (entry := HostKeyEntry.from_line(" ".join(words))):
                keys.append(entry.key)
    except (OSError, ValueError, InvalidHostKey, paramiko.SSHException) as error:
        raise Misconfigured(f"Cannot read host keys from {file}: {error}.") from error
    return trust


def _matches(patterns: str, name: str) -> bool:
    name = name.lower()
    if patterns.startswith("|1|"):
        return len(patterns) == 60 and paramiko.HostKeys.hash_host(name, patterns) == patterns
    matching = [
        pattern
        for pattern in patterns.lower().split(",")
        if re.fullmatch(re.escape(pattern.removeprefix("!")).replace(r"\*", ".*").replace(r"\?", "."), name)
    ]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)
