"""Opening an SSH connection to the first login host that answers with a trusted key, through any jump hosts."""

import socket
from dataclasses import dataclass

import paramiko
from paramiko.common import OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED
from paramiko.ssh_exception import IncompatiblePeer

from sites.ssh.errors import LoginRefused, Misconfigured, NotSent, Unreachable
from sites.ssh.framing import DEADLINE_SECONDS
from sites.ssh.host_keys import Trust, trust_in
from sites.ssh.keys import certificate_of, private_key

CONNECT_SECONDS = 5
AUTHENTICATE_SECONDS = 15


@dataclass(frozen=True)
class Login:
    """The files are read at each new connection."""

    hosts: tuple[str, ...]
    port: int
    user: str
    key_file: str
    known_hosts_file: str
    passphrase_file: str = ""
    jump: "Login | None" = None
    deadline_seconds: int = DEADLINE_SECONDS  # of each command


class _Transport(paramiko.Transport):
    """It owns the connection to the jump host through which it runs."""

    def __init__(self, wire: socket.socket | paramiko.Channel, trust: Trust, via: paramiko.Transport | None) -> None:
        self._trust = trust
        self._via = via
        super().__init__(wire)
        self.banner_timeout = CONNECT_SECONDS
        self.auth_timeout = AUTHENTICATE_SECONDS
        offer = self.get_security_options()
        offer.ciphers = sorted(offer.ciphers, key=lambda name: "gcm" not in name)  # no second pass for a MAC
        # Renewing keys is left to sshd. When paramiko starts it, after 512 MiB, a channel that closes meanwhile
        # blocks it.
        self.packetizer.REKEY_BYTES = 1 << 62

    @property
    def preferred_keys(self) -> tuple[str, ...]:
        return tuple(sorted(super().preferred_keys, key=self._trust.rank))

    def run(self) -> None:
        try:
            super().run()
        finally:
            _close(self._via)

    def close(self) -> None:
        _close(self._via)  # first, since closing a channel to a hung jump host could wait for ever
        super().close()


def connect(login: Login) -> paramiko.Transport:
    key = private_key(login.key_file, login.passphrase_file)
    failures: list[NotSent] = []
    for host in login.hosts:
        trust = trust_in(host, login.port, login.known_hosts_file)
        via = _connect_to_jump_host(login.jump) if login.jump else None
        try:
            return _log_in(_Transport(_wire(host, login, via), trust, via), trust, login, key)
        except LoginRefused:
            raise  # the other hosts would refuse it too, and each refusal counts towards a ban
        except NotSent as failure:
            failures.append(failure)
    worst = next((failure for failure in failures if isinstance(failure, Misconfigured)), failures[0])
    raise type(worst)(" ".join(failure.details for failure in failures))


def _connect_to_jump_host(jump: Login) -> paramiko.Transport:
    try:
        return connect(jump)
    except NotSent as failure:
        raise type(failure)(f"On the way through the jump host {jump.hosts[0]}: {failure.details}") from failure


def _wire(host: str, login: Login, via: paramiko.Transport | None) -> socket.socket | paramiko.Channel:
    try:
        if via:
            return via.open_channel("direct-tcpip", (host, login.port), ("127.0.0.1", 0), timeout=CONNECT_SECONDS)
        wire = socket.create_connection((host, login.port), timeout=CONNECT_SECONDS)
        wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    except (OSError, EOFError, UnicodeError, paramiko.SSHException) as error:
        _close(via)
        if isinstance(error, paramiko.ChannelException) and error.code == OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED:
            raise Misconfigured(
                f"The jump host does not forward to {host} on port {login.port}. Ask the site to allow it, with "
                "AllowTcpForwarding and PermitOpen."
            ) from error
        raise _unreachable(host, login, error) from error
    return wire


def _log_in(transport: _Transport, trust: Trust, login: Login, key: paramiko.PKey) -> paramiko.Transport:
    try:
        _handshake(transport, trust, login, key)
    except NotSent:
        transport.close()
        raise
    transport.set_keepalive(30)
    return transport


def _handshake(transport: _Transport, trust: Trust, login: Login, key: paramiko.PKey) -> None:
    try:
        transport.start_client(timeout=CONNECT_SECONDS)
        trust.require(transport.get_remote_server_key())
        if "keyboard-interactive" in transport.auth_publickey(login.user, key):
            _pass_without_questions(transport, login.user)
    except IncompatiblePeer as error:
        raise Misconfigured(f"{trust.host}: {error}. DSA, SHA-1 and GSSAPI are not supported.") from error
    except (OSError, EOFError, ValueError, paramiko.SSHException) as error:
        if _is_refusal(error):
            raise _refusal(trust.host, login, key) from error
        raise _unreachable(trust.host, login, error) from error
    if not transport.is_authenticated():
        raise LoginRefused(f"{trust.host} wants a second factor for {login.user}. Ask the site for a key-only account.")


def _pass_without_questions(transport: _Transport, user: str) -> None:
    """Go through the round that sshd demands even of an account that is exempt from the second factor."""
    questions: list[object] = []

    def answer(_title: str, _instructions: str, prompts: list[tuple[str, bool]]) -> list[str]:
        questions.extend(prompts)
        if prompts:
            transport.close()  # a wrong answer would count towards locking the account
        return []

    try:
        transport.auth_interactive(user, answer)
    except (OSError, EOFError, paramiko.SSHException):
        if not questions:
            raise


def _is_refusal(error: Exception) -> bool:
    # paramiko reports a time-out or a cut connection during authentication by the same class as a refusal.
    cut_short = "timeout" in str(error) or "EOF" in str(error)
    return isinstance(error, paramiko.AuthenticationException) and not cut_short


def _refusal(host: str, login: Login, key: paramiko.PKey) -> LoginRefused:
    fix = "Put its public half into that account's authorized_keys. DSA, SHA-1 and GSSAPI are not supported."
    if certificate := certificate_of(key):
        names = b", ".join(certificate.valid_principals).decode(errors="replace") or "nobody"
        fix = f"Its certificate is for {names}. It must name that account, and sshd must trust its authority."
    return LoginRefused(f"{host} refused the key {login.key_file} for {login.user}. {fix}")


def _unreachable(host: str, login: Login, error: Exception) -> Unreachable:
    cause = error.text if isinstance(error, paramiko.ChannelException) else str(error).rstrip(".") or "closed"
    way = " from the jump host" if login.jump else ""
    return Unreachable(f"Cannot reach {host} on port {login.port}{way}: {cause}.")


def _close(transport: paramiko.Transport | None) -> None:
    if transport:
        transport.close()
